-- Quorate 58fde10c2996 generated
set_option autoImplicit false
set_option linter.all false
set_option linter.unusedVariables false

/-! Nodes with timers of different periods gossip towards a tick that suits them all. A node that
hears of a shorter period keeps the remainder of its own. No common divisor is ever lost.

No solver or tactic proves this. The proof is in the package's `proofs/` folder. -/
namespace Protocol.SharedDivisor

/-- Any choice of the sorts, with their laws. -/
class World where
  Node : Type
  Node_nonempty : Nonempty Node

export World (Node)

section
variable [World]

instance : Nonempty Node := World.Node_nonempty

structure State where
  /-- Any common divisor of the first periods. -/
  tick : Int
  periods : Node → Int

structure Init (t : State) (tick : Int) (periods : Node → Int) : Prop where
  requires : 0 ≤ tick
  requires₂ : ∀ (n : Node), 0 ≤ periods n
  requires₃ : ¬ (0 < tick ∧ tick = 0)
  requires₄ : 0 < tick
  requires₅ : ∀ (n : Node), periods n % tick = 0
  next_tick : t.tick = tick
  next_periods : ∀ (n : Node), t.periods n = periods n

structure Action.hear (s t : State) (n from' : Node) : Prop where
  requires : 0 < s.periods from'
  requires₂ : s.periods from' < s.periods n
  requires₃ : s.periods from' ≠ 0
  next_periods :
    ∀ (n₂ : Node),
      (n₂ = n → t.periods n₂ = s.periods n % s.periods from') ∧
      (n₂ ≠ n → t.periods n₂ = s.periods n₂)
  rest : t = { s with periods := t.periods }

inductive Step (s t : State) : Prop where
  | hear (n from' : Node) : Action.hear s t n from' → Step s t

inductive Reachable : State → Prop where
  | init {t : State} (tick : Int) (periods : Node → Int) : Init t tick periods → Reachable t
  | step {s t : State} : Reachable s → Step s t → Reachable t

def Property.tick_divides (s : State) : Prop :=
  ¬ (0 < s.tick ∧ s.tick = 0) ∧ 0 < s.tick ∧ (∀ (n : Node), s.periods n % s.tick = 0)

/-- `new` does not panic. -/
def Safe.new (tick : Int) (periods : Node → Int) : Prop :=
  0 ≤ tick → ((∀ (n : Node), 0 ≤ periods n) → ¬ (0 < tick ∧ tick = 0))

/-- `hear` does not panic. -/
def Safe.hear (s : State) (n from' : Node) : Prop :=
  0 < s.periods from' ∧ s.periods from' < s.periods n → s.periods from' ≠ 0

/-- `tick_divides` does not panic. -/
def Safe.tick_divides (s : State) : Prop := ¬ (0 < s.tick ∧ s.tick = 0)

end

def Claim.tick_divides : Prop :=
  ∀ [World] (s : State), Reachable s → Property.tick_divides s

def Claim.no_panic : Prop :=
  (∀ [World] (tick : Int) (periods : Node → Int), Safe.new tick periods) ∧
  (∀ [World] (s : State) (n from' : Node), Reachable s → Safe.hear s n from') ∧
  (∀ [World] (s : State), Reachable s → Safe.tick_divides s)

end Protocol.SharedDivisor

namespace Protocol.SharedDivisor

structure Invariant [World] (s : State) : Prop where
  tick_divides! :
    ¬ (0 < s.tick ∧ s.tick = 0) ∧ 0 < s.tick ∧ (∀ (n : Node), s.periods n % s.tick = 0)
  κ1 : ¬ (0 < s.tick ∧ s.tick = 0)
  κ2 : 0 ≤ s.tick
  κ3 : ∀ (n : Node), 0 ≤ s.periods n

end Protocol.SharedDivisor

namespace Protocol.SharedDivisor

def Goal.tick_divides_in_hear : Prop :=
  ∀ [World] (n from' : Node) (s : State) (ι : Invariant s) (t : State) (η : Action.hear s t n from'),
    ¬ ((0 : Int) < s.tick ∧ s.tick = (0 : Int)) ∧ (0 : Int) < s.tick ∧ (∀ (n₂ : Node), t.periods n₂ % s.tick = (0 : Int))

end Protocol.SharedDivisor
