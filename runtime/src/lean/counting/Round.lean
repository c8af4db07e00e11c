namespace Quorate

/-- The number of processes that pass a test. -/
def count {n : Nat} (test : Fin n → Bool) : Int := (List.finRange n).countP test

/-- What comes to one process in one round. -/
structure Mail (n : Nat) (Message : Type) where
  /-- The correct processes whose messages arrive intact. -/
  heardOf : Fin n → Bool
  /-- How many more of each kind it gets. -/
  forged : Message → Int

variable {n : Nat} {P Q M H : Type}

/-- The number of processes in the local state `p`. -/
def holders [DecidableEq P] (s : Fin n → P) (p : P) : Int := count fun i => s i = p

/-- The number of intact messages `m` in the mail. -/
def intact [DecidableEq M] (send : P → M) (s : Fin n → P) (mail : Mail n M) (m : M) : Int :=
  count fun j => mail.heardOf j && send (s j) = m

/-- Each process gets mail of its own, and makes a move whose condition that mail meets. -/
def Round (enabled : H → Nat → Bool) (moves : List (P × Nat × Q)) (s : Fin n → P) (t : Fin n → Q) :=
  ∀ i, ∃ mail condition, enabled mail condition ∧ (s i, condition, t i) ∈ moves

/-- No process is in one of these states and can get mail that meets the condition beside it. -/
def Avoids (enabled : H → Nat → Bool) (hazards : List (P × Nat)) (s : Fin n → P) :=
  ∀ i mail condition, enabled mail condition → (s i, condition) ∉ hazards

end Quorate
