namespace Quorate

/-- The sum of each weight times the count that it goes with. -/
def dot {V : Type} : List (V × Int) → (V → Int) → Int
  | [], _ => 0
  | (v, weight) :: rest, counts => weight * counts v + dot rest counts

/-- The weight that a list gives to `v`. -/
def entry {V : Type} [DecidableEq V] : List (V × Int) → V → Int
  | [], _ => 0
  | (u, weight) :: rest, v => if u = v then weight + entry rest v else entry rest v

def Any (fired : Nat → Prop) : List Nat → Prop
  | [] => False
  | g :: gs => fired g ∨ Any fired gs

theorem Any.of_mem {fired : Nat → Prop} {g : Nat} (h : fired g) : ∀ {gs}, g ∈ gs → Any fired gs
  | _ :: _, .head _ => .inl h
  | _ :: _, .tail _ rest => .inr (Any.of_mem h rest)

end Quorate
