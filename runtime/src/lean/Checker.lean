/-! A verified checker for propositional refutations. -/

namespace Quorate

/-- A propositional formula over numbered atoms. -/
inductive Fm
  | const (b : Bool) | atom (n : Nat) | not (a : Fm)
  | and (a b : Fm) | or (a b : Fm) | imp (a b : Fm) | iff (a b : Fm)

/-- What the atoms mean, by the bits of their numbers. -/
inductive Atoms | one (p : Prop) | two (even odd : Atoms)

-- The kernel runs these definitions, which it does fastest with bare recursors.
noncomputable def Atoms.get (ρ : Atoms) : Nat → Prop :=
  ρ.rec (fun p _ => p) fun _ _ even odd n =>
    Bool.rec (odd (Nat.div n 2)) (even (Nat.div n 2)) (Nat.beq (Nat.mod n 2) 0)

noncomputable def Fm.holds (ρ : Atoms) (f : Fm) : Prop :=
  f.rec (fun b => Bool.rec False True b) ρ.get (fun _ a => ¬ a) (fun _ _ a b => a ∧ b)
    (fun _ _ a b => a ∨ b) (fun _ _ a b => a → b) (fun _ _ a b => a ↔ b)

/-- Whether a partial assignment, the bit sets `yes` and `no`, forces the formula to a value. -/
noncomputable def Fm.forced (yes no : Nat) (f : Fm) : Bool → Bool :=
  f.rec (fun b v => Bool.rec (Bool.rec true false b) b v)
    (fun n v => Nat.beq (Nat.mod (Nat.shiftRight (Bool.rec no yes v) n) 2) 1)
    (fun _ a v => Bool.rec (a true) (a false) v)
    (fun _ _ a b v => Bool.rec (Bool.rec (b false) true (a false)) (Bool.rec false (b true) (a true)) v)
    (fun _ _ a b v => Bool.rec (Bool.rec false (b false) (a false)) (Bool.rec (b true) true (a true)) v)
    (fun _ _ a b v => Bool.rec (Bool.rec false (b false) (a true)) (Bool.rec (b true) true (a false)) v)
    (fun _ _ a b v => a true && b v || a false && b (!v))

/-- A case split on atoms. Each leaf names a fact that is false on its branch. -/
inductive Cases | leaf (fact : Nat) | split (atom : Nat) (yes no : Cases)

noncomputable def nth (fs : List Fm) : Nat → Fm :=
  fs.rec (fun _ => .const true) fun f _ rest i => Bool.rec (rest (Nat.sub i 1)) f (Nat.beq i 0)

noncomputable def Cases.ok (fs : List Fm) (c : Cases) : Nat → Nat → Bool :=
  c.rec (fun i yes no => (nth fs i).forced yes no false) fun n _ _ a b yes no =>
    Bool.rec false (b yes (Nat.lor no (Nat.pow 2 n))) (a (Nat.lor yes (Nat.pow 2 n)) no)

theorem choose (a b c : Bool) : Bool.rec a b c = (if c then b else a : Bool) := by cases c <;> rfl

theorem Fm.forced_sound {ρ : Atoms} {yes no : Nat}
    (hy : ∀ n, yes.testBit n → ρ.get n) (hn : ∀ n, no.testBit n → ¬ ρ.get n) :
    ∀ (f : Fm) (v : Bool), f.forced yes no v → (f.holds ρ ↔ v) := by
  intro f
  induction f with
  | const b => intro v; cases b <;> cases v <;> simp [forced, holds]
  | atom n =>
    have bit (m : Nat) (h : Nat.beq ((m >>> n) % 2) 1) : m.testBit n := by
      simp [Nat.testBit, Nat.eq_of_beq_eq_true h]
    intro v h
    cases v
    · exact iff_of_false (hn n (bit _ h)) nofun
    · exact iff_of_true (hy n (bit _ h)) rfl
  | _ => intro v; cases v <;> simp only [forced, holds, choose, Bool.forall_bool] at * <;> grind

theorem nth_holds {ρ : Atoms} {fs : List Fm} (all : ∀ f ∈ fs, f.holds ρ) (i : Nat) :
    (nth fs i).holds ρ := by
  induction fs generalizing i with
  | nil => trivial
  | cons f fs ih =>
    cases i with
    | zero => exact all f (.head _)
    | succ i => exact ih (fun f h => all f (.tail _ h)) i

theorem Cases.ok_sound {ρ : Atoms} {fs : List Fm} (all : ∀ f ∈ fs, f.holds ρ) (c : Cases) :
    ∀ yes no, (∀ n, yes.testBit n → ρ.get n) → (∀ n, no.testBit n → ¬ ρ.get n) →
      c.ok fs yes no → False := by
  induction c with
  | leaf i =>
    exact fun yes no hy hn h => nomatch ((nth fs i).forced_sound hy hn false h).mp (nth_holds all i)
  | split n a b iha ihb =>
    intro yes no hy hn h
    have h : a.ok fs (yes ||| 2 ^ n) no ∧ b.ok fs yes (no ||| 2 ^ n) := by
      simpa using (choose _ (b.ok fs yes (no ||| 2 ^ n)) (a.ok fs (yes ||| 2 ^ n) no)).symm.trans h
    by_cases p : ρ.get n
    · exact iha _ _ (by simp only [Nat.testBit_or, Nat.testBit_two_pow]; grind) hn h.1
    · exact ihb _ _ hy (by simp only [Nat.testBit_or, Nat.testBit_two_pow]; grind) h.2

/-- `f₁ → … → fₙ → False` -/
def Absurd (ρ : Atoms) : List Fm → Prop
  | [] => False
  | f :: fs => f.holds ρ → Absurd ρ fs

theorem refute (ρ : Atoms) (fs : List Fm) (c : Cases) (h : c.ok fs 0 0 = true) :
    Absurd ρ fs := by
  have key : ¬ ∀ f ∈ fs, f.holds ρ := fun all => c.ok_sound all 0 0 (by simp) (by simp) h
  clear h
  induction fs with
  | nil => simp at key
  | cons f fs ih => exact fun hf => ih (by grind)

/-- Some element is a counterexample, if any is. -/
theorem critic {α : Type} [Nonempty α] (p : α → Prop) : ∃ x, p x → ∀ x, p x :=
  Classical.byContradiction fun no => no ⟨Classical.ofNonempty,
    fun _ x => Classical.byContradiction fun h => no ⟨x, fun a => absurd a h⟩⟩

/-- Some element is an example, if any is. -/
theorem witness {α : Type} [Nonempty α] (p : α → Prop) : ∃ x, (∃ x, p x) → p x :=
  Classical.byContradiction fun no => no ⟨Classical.ofNonempty,
    fun ⟨x, h⟩ => absurd ⟨x, fun _ => h⟩ no⟩

end Quorate
