/-! From processes to counts: a weighted sum grows only by a move that adds to it. -/

namespace Quorate

class Listed (P : Type) where
  all : List P
  complete : ∀ p, p ∈ all

instance : Listed Unit := ⟨[()], fun _ => .head _⟩

instance {P : Type} [Listed P] (p : P → Prop) [DecidablePred p] : Decidable (∀ x, p x) :=
  decidable_of_iff (∀ x ∈ Listed.all, p x) ⟨fun h x => h x (Listed.complete x), fun h x _ => h x⟩

instance {n : Nat} {M : Type} : Inhabited (Mail n M) := ⟨fun _ => false, fun _ => 0⟩

variable {n : Nat} {P Q M H : Type} [DecidableEq P] [DecidableEq Q] [DecidableEq M]

def total (f : Fin n → Int) : Int := ((List.finRange n).map f).sum

theorem total_le {f g : Fin n → Int} (h : ∀ i, f i ≤ g i) : total f ≤ total g := by
  unfold total
  induction List.finRange n <;> grind

theorem count_eq (test : Fin n → Bool) : count test = total fun i => if test i then 1 else 0 := by
  unfold count total
  induction List.finRange n <;> grind

theorem weigh (w : List (P × Int)) (s : Fin n → P) :
    dot w (holders s) = total fun i => entry w (s i) := by
  induction w with
  | nil => unfold total; induction List.finRange n <;> grind [dot, entry]
  | cons head w ih =>
    rw [dot, ih]
    clear ih
    unfold holders count total
    induction List.finRange n with
    | nil => simp
    | cons i rest ih =>
      simp only [List.countP_cons, List.map_cons, List.sum_cons, ← ih]
      by_cases same : head.1 = s i
      · simp [entry, same, Int.mul_add]; omega
      · simp [entry, same, Ne.symm same]; omega

theorem holders_natural (s : Fin n → P) (p : P) : 0 ≤ holders s p := Int.natCast_nonneg _

theorem holders_present (s : Fin n → P) (i : Fin n) : 1 ≤ holders s (s i) := by
  have : 0 < (List.finRange n).countP fun j => s j = s i :=
    List.countP_pos_iff.mpr ⟨i, List.mem_finRange i, by simp⟩
  unfold holders count
  omega

theorem census {size : Int} (s : Fin size.toNat → P) (some : 1 ≤ size) (w : List (P × Int))
    (each : ∀ p, entry w p = 1) : dot w (holders s) = size := by
  have all : count (fun _ : Fin size.toNat => true) = size := by simp [count]; omega
  rw [count_eq] at all
  simpa [weigh, each] using all

theorem intact_bounds (send : P → M) (s : Fin n → P) (mail : Mail n M) (m : M) (w : List (P × Int))
    (senders : ∀ p, entry w p = if send p = m then 1 else 0) :
    0 ≤ intact send s mail m ∧ intact send s mail m ≤ dot w (holders s) := by
  refine ⟨Int.natCast_nonneg _, ?_⟩
  rw [weigh, intact, count_eq]
  exact total_le (by grind)

def Fired (enabled : H → Nat → Bool) (g : Nat) : Prop := ∃ mail, enabled mail g = true

theorem Fired.witness [Inhabited H] (enabled : H → Nat → Bool) (g : Nat) :
    ∃ mail, Fired enabled g → enabled mail g = true := by
  by_cases fired : Fired enabled g
  · exact fired.imp fun _ h _ => h
  · exact ⟨default, fun h => absurd h fired⟩

theorem left {a b : Bool} (h : (a && b) = true) : a = true := by grind
theorem right {a b : Bool} (h : (a && b) = true) : b = true := by grind

variable {enabled : H → Nat → Bool} {moves : List (P × Nat × Q)} {s : Fin n → P} {t : Fin n → Q}

theorem Round.flows (σ : Round enabled moves s t) (u : List (P × Int)) (v : List (Q × Int))
    (gs : List Nat)
    (only : (moves.all fun (p, g, q) => gs.contains g || entry v q ≤ entry u p) = true)
    (grows : dot u (holders s) < dot v (holders t)) : Any (Fired enabled) gs := by
  refine Classical.byContradiction fun none => Int.not_le.mpr grows ?_
  rw [weigh, weigh]
  refine total_le fun i => ?_
  obtain ⟨mail, g, holds, member⟩ := σ i
  have own := List.all_eq_true.mp only _ member
  have : g ∉ gs := fun listed => none (Any.of_mem ⟨mail, holds⟩ listed)
  grind

theorem Round.of (mail : Fin n → H) (g : Fin n → Nat)
    (h : ((List.finRange n).all fun i =>
      enabled (mail i) (g i) && moves.contains (s i, g i, t i)) = true) :
    Round enabled moves s t := fun i =>
  have own := List.all_eq_true.mp h i (List.mem_finRange i)
  ⟨mail i, g i, left own, List.contains_iff_mem.mp (right own)⟩

def Met (enabled : H → Nat → Bool) (s : Fin n → P) : List (P × Nat) → Prop
  | [] => False
  | (p, g) :: rest => (1 ≤ holders s p ∧ Fired enabled g) ∨ Met enabled s rest

theorem Avoids.of {hazards : List (P × Nat)} (h : ¬ Met enabled s hazards) :
    Avoids enabled hazards s := by
  intro i mail g holds member
  induction hazards with
  | nil => cases member
  | cons head rest ih =>
    cases member with
    | head => exact h (.inl ⟨holders_present s i, mail, holds⟩)
    | tail _ later => exact ih (fun met => h (.inr met)) later

end Quorate
