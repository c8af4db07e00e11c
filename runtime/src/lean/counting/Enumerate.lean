/-! Checking every small configuration in the kernel.

A configuration is a list with the number of processes in each local state. -/

namespace Quorate

noncomputable def below (test : Nat → Bool) : Nat → Bool :=
  Nat.rec true fun i rest => Bool.rec false rest (test i)

/-- Whether the test passes on each list of `k` numbers whose sum is at most the last argument. -/
noncomputable def upTo (k : Nat) : (List Nat → Bool) → Nat → Bool :=
  Nat.rec (fun test _ => test [])
    (fun _ rest test most => below (fun i => rest (fun c => test (i :: c)) (most.sub i)) most.succ) k

theorem below_sound {test : Nat → Bool} : ∀ {n}, below test n = true → ∀ i < n, test i = true
  | n + 1, h, i, less => by
    have both : Bool.rec (motive := fun _ => Bool) false (below test n) (test n) = true := h
    cases last : test n <;> rw [last] at both
    · cases both
    · by_cases same : i = n
      · exact same ▸ last
      · exact below_sound both i (by omega)

theorem upTo_sound : ∀ {k most : Nat} {test : List Nat → Bool}, upTo k test most = true →
    ∀ c : List Nat, c.length = k → c.sum ≤ most → test c = true
  | 0, _, _, h, [], _, _ => h
  | k + 1, most, test, h, i :: c, length, sum =>
    upTo_sound (k := k) (test := fun c => test (i :: c)) (most := most - i)
      (below_sound (n := most + 1) h i (by grind)) c (by grind) (by grind)

/-- Proves `∀ c : List Nat, c.length = k → c.sum ≤ K → test c = true`, by trying each `c` in the kernel. -/
macro "mc_verify" : tactic => `(tactic| exact Quorate.upTo_sound (by decide +kernel))

end Quorate
