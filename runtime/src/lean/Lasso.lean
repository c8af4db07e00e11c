/-! An infinite run from a finite one whose last state is an earlier one. -/

namespace Quorate

/-- The loop starts at `cycle`, and has `extra + 1` steps. -/
structure Lasso (α : Type) where
  state : Nat → α
  cycle : Nat
  extra : Nat
  closed : state (cycle + extra + 1) = state cycle

/-- `p` holds of so many numbers from `first` on. -/
def Each (p : Nat → Prop) (first : Nat) : Nat → Prop
  | 0 => True
  | count + 1 => p first ∧ Each p (first + 1) count

theorem Each.at {p : Nat → Prop} {first count k : Nat} (all : Each p first count)
    (low : first ≤ k) (high : k < first + count) : p k := by
  induction count generalizing first with
  | zero => omega
  | succ count ih =>
    by_cases same : first = k
    · exact same ▸ all.1
    · exact ih all.2 (by omega) (by omega)

namespace Lasso
variable {α : Type} (l : Lasso α)

def place : Nat → Nat
  | 0 => 0
  | i + 1 => if place i = l.cycle + l.extra then l.cycle else place i + 1

def run (i : Nat) : α := l.state (l.place i)

theorem run_succ (i : Nat) : l.run (i + 1) = l.state (l.place i + 1) := by
  simp only [run, place]
  split
  next last => rw [last, l.closed]
  next => rfl

theorem place_within (i : Nat) : min i l.cycle ≤ l.place i ∧ l.place i ≤ l.cycle + l.extra := by
  induction i with
  | zero => simp [place]
  | succ i ih => simp only [place]; split <;> omega

theorem place_add (i d : Nat) (fits : l.place i + d ≤ l.cycle + l.extra) :
    l.place (i + d) = l.place i + d := by
  induction d with
  | zero => rfl
  | succ d ih => rw [← Nat.add_assoc, place, ih (by omega)]; split <;> omega

theorem place_early (k : Nat) (fits : k ≤ l.cycle + l.extra) : l.place k = k := by
  simpa [place] using l.place_add 0 k (by simpa [place] using fits)

theorem early (r : α → α → Prop) (k : Nat) (fits : k ≤ l.cycle + l.extra)
    (h : r (l.state k) (l.state (k + 1))) : r (l.run k) (l.run (k + 1)) := by
  rwa [run_succ, run, l.place_early k fits]

/-- What holds of each written step from `first` on holds of each step from there on. -/
theorem always (r : α → α → Prop) (first count : Nat)
    (fits : first ≤ l.cycle ∧ first + count = l.cycle + l.extra + 1)
    (all : Each (fun k => r (l.state k) (l.state (k + 1))) first count) (i : Nat)
    (late : first ≤ i) : r (l.run i) (l.run (i + 1)) := by
  have := l.place_within i
  rw [run_succ]
  exact all.at (k := l.place i) (by omega) (by omega)

/-- What holds of a step of the loop holds again and again. -/
theorem often (r : α → α → Prop) (k : Nat) (fits : l.cycle ≤ k ∧ k ≤ l.cycle + l.extra)
    (h : r (l.state k) (l.state (k + 1))) (i : Nat) :
    ∃ j, i ≤ j ∧ r (l.run j) (l.run (j + 1)) := by
  have within := l.place_within i
  have last := l.place_add i (l.cycle + l.extra - l.place i) (by omega)
  have back : l.place (i + (l.cycle + l.extra - l.place i) + 1) = l.cycle := by
    simp only [place]; split <;> omega
  have there := l.place_add (i + (l.cycle + l.extra - l.place i) + 1) (k - l.cycle) (by omega)
  refine ⟨i + (l.cycle + l.extra - l.place i) + 1 + (k - l.cycle), by omega, ?_⟩
  rwa [run_succ, run, there, back, Nat.add_sub_cancel' fits.1]

end Lasso
end Quorate
