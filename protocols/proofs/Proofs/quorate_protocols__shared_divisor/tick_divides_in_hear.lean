import Statements.quorate_protocols__shared_divisor

namespace Protocol.SharedDivisor

theorem Proof.tick_divides_in_hear : Goal.tick_divides_in_hear := by
  intro _ n sender s invariant t step
  obtain ⟨safe, positive, divides⟩ := invariant.tick_divides!
  refine ⟨safe, positive, fun node => ?_⟩
  have keeps : s.periods n % s.periods sender % s.tick = 0 := by
    rw [Int.emod_emod_of_dvd _ (Int.dvd_of_emod_eq_zero (divides sender)), divides n]
  have := step.next_periods node
  grind

end Protocol.SharedDivisor
