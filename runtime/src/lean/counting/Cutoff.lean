/-! When the small configurations settle all of them. -/

namespace Quorate

/-- The same states hold more than `a / d` of the processes in both. -/
def SameView (a d : Nat) (c c' : List Nat) : Prop :=
  ∀ i, a * c.sum < d * c.getD i 0 ↔ a * c'.sum < d * c'.getD i 0

theorem two_le_sum : ∀ (c : List Nat) (i j : Nat), i ≠ j → c.getD i 0 + c.getD j 0 ≤ c.sum := by
  have one (c : List Nat) : ∀ i, c.getD i 0 ≤ c.sum := by
    induction c with
    | nil => simp
    | cons x c ih =>
      intro i
      have := ih (i - 1)
      cases i <;> simp at * <;> omega
  intro c
  induction c with
  | nil => simp
  | cons x c ih =>
    intro i j differ
    have := one c (i - 1)
    have := one c (j - 1)
    have := ih (i - 1) (j - 1)
    cases i <;> cases j <;> simp at * <;> omega

theorem lone (k : Nat) : ∀ i < k, ∃ c : List Nat,
    c.length = k ∧ c.sum = 1 ∧ ∀ j, c.getD j 0 = if j = i then 1 else 0 := by
  induction k with
  | zero => simp
  | succ k ih =>
    intro i less
    cases i with
    | zero => exact ⟨1 :: .replicate k 0, by simp, by simp, fun j => by cases j <;> grind⟩
    | succ i =>
      obtain ⟨c, length, sum, entries⟩ := ih i (by omega)
      exact ⟨0 :: c, by simpa, by simpa, fun | 0 => rfl | j + 1 => by simpa using entries j⟩

/-- At most one state holds more than half, so one or two processes can show any view. -/
theorem small_twin {a d : Nat} (half : d ≤ 2 * a) (proper : a < d) (c : List Nat) (some : 0 < c.sum) :
    ∃ c' : List Nat, c'.length = c.length ∧ 0 < c'.sum ∧ c'.sum ≤ 2 ∧ SameView a d c' c := by
  by_cases led : ∃ i, a * c.sum < d * c.getD i 0
  · obtain ⟨i, leads⟩ := led
    obtain ⟨c', length, sum, entries⟩ := lone c.length i (by grind)
    refine ⟨c', length, by omega, by omega, fun j => ?_⟩
    rw [entries, sum]
    by_cases same : j = i
    · grind
    · have both := Nat.mul_le_mul_left d (two_le_sum c j i same)
      have := Nat.mul_le_mul_right c.sum half
      grind
  · match c with
    | [x] => exact absurd ⟨0, by simpa using Nat.mul_lt_mul_of_pos_right proper some⟩ led
    | _ :: _ :: rest =>
      refine ⟨1 :: 1 :: .replicate rest.length 0, by simp, by simp, by simp, fun j => ?_⟩
      have : (1 :: 1 :: List.replicate rest.length 0).getD j 0 ≤ 1 := by grind
      have := Nat.mul_le_mul_left d this
      have : (1 :: 1 :: List.replicate rest.length 0).sum = 2 := by simp
      grind

/-- What the view determines is true of all configurations, if it is of the small ones. -/
theorem cutoff (a d k : Nat) (half : d ≤ 2 * a) (proper : a < d) (P : List Nat → Prop)
    (determined : ∀ c c', c.length = k → c'.length = k → 0 < c.sum → 0 < c'.sum →
      SameView a d c c' → P c → P c')
    (small : ∀ c, c.length = k → 0 < c.sum → c.sum ≤ k * d / (d - a) + 1 → P c) :
    ∀ c, c.length = k → 0 < c.sum → P c := by
  intro c length some
  obtain ⟨c', same, some', few, view⟩ := small_twin half proper c some
  have : 0 < k := by cases c <;> grind
  have : 0 < k * d / (d - a) :=
    Nat.div_pos (Nat.le_trans (Nat.sub_le d a) (Nat.le_mul_of_pos_left d this)) (by omega)
  exact determined c' c (by omega) length some' some view (small c' (by omega) some' (by omega))

/-! A test in the form that the kernel evaluates quickly, and the statement that it decides. -/

variable {x y : Bool} {p q : Prop}

theorem tests_le {m n : Nat} (h : m ≤ n ↔ p) : Nat.ble m n = true ↔ p := by simpa using h
theorem tests_not (h : x = true ↔ p) : Bool.rec (motive := fun _ => Bool) true false x = true ↔ ¬ p := by
  cases x <;> simp_all
theorem tests_and (h : x = true ↔ p) (k : y = true ↔ q) :
    Bool.rec (motive := fun _ => Bool) false y x = true ↔ p ∧ q := by cases x <;> simp_all
theorem tests_or (h : x = true ↔ p) (k : y = true ↔ q) :
    Bool.rec (motive := fun _ => Bool) y true x = true ↔ p ∨ q := by cases x <;> simp_all
theorem tests_imp (h : x = true ↔ p) (k : y = true ↔ q) :
    Bool.rec (motive := fun _ => Bool) true y x = true ↔ (p → q) := by cases x <;> simp_all

end Quorate
