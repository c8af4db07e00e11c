
/-- True again and again. -/
def Run.Often (p : Nat → Prop) : Prop := ∀ i, ∃ j, i ≤ j ∧ p j

def Run.Enabled (action : State → State → Prop) (s : State) : Prop :=
  ∃ u, action s u ∧ ¬ Run.Same s u

def Run.Taken (action : State → State → Prop) (s t : State) : Prop :=
  ∃ u, action s u ∧ ¬ Run.Same s u ∧ Run.Same u t

def Run.WeaklyFair (run : Nat → State) (action : State → State → Prop) : Prop :=
  Run.Often fun i => ¬ Run.Enabled action (run i) ∨ Run.Taken action (run i) (run (i + 1))

def Run.StronglyFair (run : Nat → State) (action : State → State → Prop) : Prop :=
  (Run.Often fun i => Run.Enabled action (run i)) →
    Run.Often fun i => Run.Taken action (run i) (run (i + 1))
