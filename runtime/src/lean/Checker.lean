/-! A verified checker for propositional refutations. -/

namespace Quorate

/-- A propositional formula over numbered atoms. -/
inductive Fm
  | const (b : Bool) | atom (n : Nat) | not (a : Fm)
  | and (a b : Fm) | or (a b : Fm) | imp (a b : Fm) | iff (a b : Fm)

/-- What the atoms mean, by the bits of their numbers. -/
inductive Atoms | one (p : Prop) | two (even odd : Atoms)

-- These two are unfolded for each use of an atom, which is fastest with bare recursors.
noncomputable def Atoms.get (ρ : Atoms) : Nat → Prop :=
  ρ.rec (fun p _ => p) fun _ _ even odd n =>
    Bool.rec (odd (Nat.div n 2)) (even (Nat.div n 2)) (Nat.beq (Nat.mod n 2) 0)

noncomputable def Fm.holds (ρ : Atoms) (f : Fm) : Prop :=
  f.rec (fun b => Bool.rec False True b) ρ.get (fun _ a => ¬ a) (fun _ _ a b => a ∧ b)
    (fun _ _ a b => a ∨ b) (fun _ _ a b => a → b) (fun _ _ a b => a ↔ b)

/-- Whether a partial assignment, the bit sets `yes` and `no`, forces the formula to a value. -/
def Fm.forced (yes no : Nat) : Fm → Bool → Bool
  | const b, v => b == v
  | atom n, v => (cond v yes no).testBit n
  | not a, v => a.forced yes no (!v)
  | and a b, v => cond v (a.forced yes no true && b.forced yes no true)
      (a.forced yes no false || b.forced yes no false)
  | or a b, v => cond v (a.forced yes no true || b.forced yes no true)
      (a.forced yes no false && b.forced yes no false)
  | imp a b, v => cond v (a.forced yes no false || b.forced yes no true)
      (a.forced yes no true && b.forced yes no false)
  | iff a b, v => a.forced yes no true && b.forced yes no v
      || a.forced yes no false && b.forced yes no (!v)

/-- A case split on atoms. Each leaf names a fact that is false on its branch. -/
inductive Cases | leaf (fact : Nat) | split (atom : Nat) (yes no : Cases)

def Cases.ok (fs : List Fm) : Cases → Nat → Nat → Bool
  | leaf i, yes, no => match fs[i]? with
    | some f => f.forced yes no false
    | none => false
  | split n a b, yes, no => a.ok fs (yes ||| 2 ^ n) no && b.ok fs yes (no ||| 2 ^ n)

theorem Fm.forced_sound {ρ : Atoms} {yes no : Nat}
    (hy : ∀ n, yes.testBit n → ρ.get n) (hn : ∀ n, no.testBit n → ¬ ρ.get n) :
    ∀ (f : Fm) (v : Bool), f.forced yes no v → (f.holds ρ ↔ v) := by
  intro f
  induction f with
  | const b => intro v; cases b <;> cases v <;> simp [forced, holds]
  | _ => intro v; cases v <;> simp only [forced, holds, Bool.forall_bool] at * <;> grind

theorem Cases.ok_sound {ρ : Atoms} {fs : List Fm} (all : ∀ f ∈ fs, f.holds ρ) (c : Cases) :
    ∀ yes no, (∀ n, yes.testBit n → ρ.get n) → (∀ n, no.testBit n → ¬ ρ.get n) →
      c.ok fs yes no → False := by
  induction c with
  | leaf i =>
    intro yes no hy hn h
    unfold ok at h
    split at h
    next f e => simpa [all f (List.mem_of_getElem? e)] using f.forced_sound hy hn false h
    next => cases h
  | split n a b iha ihb =>
    intro yes no hy hn h
    simp only [ok, Bool.and_eq_true] at h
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
