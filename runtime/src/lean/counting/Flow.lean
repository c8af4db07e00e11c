/-! A weighted sum of counters grows only by a rule that adds to it. -/

namespace Quorate

variable {V : Type} [DecidableEq V] {guards : (V → Int) → List Bool} {rules : List (Rule V)}
variable {s m t : V → Int}

/-- Only rules with these guards add to the sum. -/
def onlyBy (rules : List (Rule V)) (w : List (V × Int)) (gs : List Nat) : Bool :=
  rules.all fun rule => gs.contains rule.1 || dot rule.2 (entry w) ≤ 0

def Flows (rules : List (Rule V)) (fired : Nat → Prop) (s t : V → Int) : Prop :=
  ∀ w gs, onlyBy rules w gs = true → dot w s < dot w t → Any fired gs

def Holds (guards : (V → Int) → List Bool) (s : V → Int) (g : Nat) : Prop :=
  (guards s).getD g false = true

def Fired (guards : (V → Int) → List Bool) (rules : List (Rule V)) (s t : V → Int) (g : Nat) :=
  ∃ m, Reaches guards rules s m ∧ Reaches guards rules m t ∧ Holds guards m g

def Steps (guards : (V → Int) → List Bool) (rules : List (Rule V)) (s t : V → Int) :=
  ∃ rule ∈ rules, rule.enabled guards s ∧ t = rule.after s

theorem dot_entry (w c : List (V × Int)) : dot w (entry c) = dot c (entry w) := by
  have cons (u : V) (k : Int) (c w : List (V × Int)) :
      dot w (entry ((u, k) :: c)) = k * entry w u + dot w (entry c) := by
    induction w <;> grind [dot, entry]
  induction c with
  | nil => induction w <;> grind [dot, entry]
  | cons head c ih => rw [cons, ih, dot]

theorem dot_after (w : List (V × Int)) (rule : Rule V) :
    dot w (rule.after s) = dot w s + dot rule.2 (entry w) := by
  rw [← dot_entry]
  induction w <;> grind [dot, Rule.after]

theorem Steps.flows (σ : Steps guards rules s t) : Flows rules (Holds guards s) s t := by
  obtain ⟨rule, member, enabled, rfl⟩ := σ
  intro w gs only grows
  have own := List.all_eq_true.mp only rule member
  rw [dot_after] at grows
  exact Any.of_mem (g := rule.1) (Bool.and_eq_true _ _ ▸ enabled).1 (by grind)

theorem Reaches.trans (a : Reaches guards rules s m) (b : Reaches guards rules m t) :
    Reaches guards rules s t := by
  induction b with
  | refl => exact a
  | step _ member enabled ih => exact ih.step member enabled

theorem Reaches.snoc (ρ : Reaches guards rules s m) :
    Steps guards rules m t → Reaches guards rules s t
  | ⟨_, member, enabled, same⟩ => same ▸ ρ.step member enabled

theorem Any.mono {p q : Nat → Prop} (h : ∀ g, p g → q g) : ∀ {gs}, Any p gs → Any q gs
  | _ :: _, .inl first => .inl (h _ first)
  | _ :: _, .inr rest => .inr (Any.mono h rest)

theorem Reaches.flows (ρ : Reaches guards rules s t) :
    Flows rules (Fired guards rules s t) s t := by
  intro w gs only
  induction ρ with
  | refl => omega
  | @step m rule ρ member enabled ih =>
    intro grows
    by_cases early : dot w s < dot w m
    · exact (ih early).mono fun _ ⟨x, a, b, c⟩ => ⟨x, a, b.step member enabled, c⟩
    · exact (Steps.flows ⟨rule, member, enabled, rfl⟩ w gs only (by omega)).mono
        fun _ holds => ⟨m, ρ, Reaches.refl.step member enabled, holds⟩

theorem Reaches.keeps (ρ : Reaches guards rules s t) (v : V) (sign : Int)
    (only : onlyBy rules [(v, sign)] [] = true) : sign * t v ≤ sign * s v := by
  have := ρ.flows _ _ only
  grind [dot, Any]

theorem Reaches.induct {p : (V → Int) → Prop} (ρ : Reaches guards rules s t) (start : p s)
    (step : ∀ m t, Reaches guards rules s m → Steps guards rules m t → p m → p t) : p t := by
  induction ρ with
  | refl => exact start
  | step ρ member enabled ih => exact step _ _ ρ ⟨_, member, enabled, rfl⟩ ih

theorem Reaches.natural (ρ : Reaches guards rules s t) (start : ∀ v, 0 ≤ s v) (v : V) :
    0 ≤ t v := by
  induction ρ with
  | refl => exact start v
  | @step m rule _ _ enabled ih =>
    have absent (c : List (V × Int)) : (∀ k, (v, k) ∉ c) → entry c v = 0 := by
      induction c <;> grind [entry]
    by_cases listed : ∃ k, (v, k) ∈ rule.2
    · grind [Rule.enabled]
    · grind [Rule.after]

/-- A state on the way at which the guard holds, if there is any. -/
theorem Reaches.witness (ρ : Reaches guards rules s t) (g : Nat) : ∃ m,
    Reaches guards rules s m ∧ Reaches guards rules m t ∧
      (Fired guards rules s t g → Holds guards m g) := by
  by_cases fired : Fired guards rules s t g
  · exact fired.imp fun _ ⟨a, b, holds⟩ => ⟨a, b, fun _ => holds⟩
  · exact ⟨s, .refl, ρ, fun h => absurd h fired⟩

/-- The state after the rules at these positions, if each is enabled in its turn. -/
def follow (guards : (V → Int) → List Bool) (rules : List (Rule V)) :
    List Nat → (V → Int) → Option (V → Int)
  | [], s => some s
  | position :: rest, s => match rules[position]? with
    | some rule => if rule.enabled guards s then follow guards rules rest (rule.after s) else none
    | none => none

theorem Reaches.of_follow (steps : List Nat) (h : (follow guards rules steps s).isSome = true) :
    Reaches guards rules s ((follow guards rules steps s).getD s) := by
  suffices all : ∀ s t, follow guards rules steps s = some t → Reaches guards rules s t by
    grind [Option.isSome_iff_exists]
  clear h
  induction steps with
  | nil => intro s t h; cases h; exact .refl
  | cons position rest ih =>
    intro s t h
    unfold follow at h
    split at h
    next rule found =>
      split at h
      next enabled => exact (Reaches.refl.step (List.mem_of_getElem? found) enabled).trans (ih _ _ h)
      next => cases h
    next => cases h

end Quorate
