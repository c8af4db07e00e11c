namespace Quorate

/-- The position of its guard, and what it adds to each counter. -/
abbrev Rule (V : Type) := Nat × List (V × Int)

variable {V : Type} [DecidableEq V] (guards : (V → Int) → List Bool) (rules : List (Rule V))

def Rule.after (rule : Rule V) (s : V → Int) : V → Int := fun v => s v + entry rule.2 v

/-- Its guard holds, and it takes no counter below zero. -/
def Rule.enabled (rule : Rule V) (s : V → Int) : Bool :=
  (guards s).getD rule.1 false && rule.2.all fun (v, _) => 0 ≤ rule.after s v

inductive Reaches (s : V → Int) : (V → Int) → Prop where
  | refl : Reaches s s
  | step {t rule} : Reaches s t → rule ∈ rules → rule.enabled guards t → Reaches s (rule.after t)

end Quorate
