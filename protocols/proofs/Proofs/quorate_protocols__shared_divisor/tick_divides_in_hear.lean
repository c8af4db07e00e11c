import Statements.quorate_protocols__shared_divisor

namespace Protocol.SharedDivisor

theorem Proof.tick_divides_in_hear : Goal.tick_divides_in_hear := by
  intro _ n sender s invariant t step
  obtain ⟨safe, positive, divides⟩ := invariant.tick_divides!
  refine ⟨safe, positive, fun node => ?_⟩
  obtain ⟨hearer, other⟩ := step.next_periods node
  by_cases h : node = n
  · rw [hearer h, Int.emod_emod_of_dvd _ (Int.dvd_of_emod_eq_zero (divides sender)), divides n]
  · rw [other h, divides node]

end Protocol.SharedDivisor
