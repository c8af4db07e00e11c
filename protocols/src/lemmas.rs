/// Facts about quorum sizes, counters, sequences and sets.
pub mod lemmas {
    use quorate::prelude::*;

    use super::{ackermann, is_even, is_odd, log2, triangle};

    #[sort]
    pub struct Node;
    #[sort(ordered)]
    pub struct Round;

    #[data]
    pub enum Vote {
        Abstain,
        For(Nat),
        Against(Nat),
    }

    #[spec]
    pub fn majority(n: Nat) -> Nat {
        n / 2 + 1
    }

    #[spec]
    pub fn ceiling(a: Nat, b: Nat) -> Nat {
        (a + b - 1) / b
    }

    #[spec]
    pub fn clamped(n: Int, low: Int, high: Int) -> Int {
        n.max(low).min(high)
    }

    #[spec]
    pub fn weight(vote: Vote) -> Int {
        match vote {
            Vote::Abstain => 0,
            Vote::For(n) => n as Int,
            Vote::Against(n) => -(n as Int),
        }
    }

    #[spec(decreases = n)]
    pub fn power_of_two(n: Nat) -> Nat {
        if n == 0 { 1 } else { 2 * power_of_two(n - 1) }
    }

    #[spec(decreases = n)]
    pub fn factorial(n: Nat) -> Nat {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }

    #[spec(decreases = n)]
    pub fn fibonacci(n: Nat) -> Nat {
        if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
    }

    #[spec(decreases = b)]
    pub fn gcd(a: Nat, b: Nat) -> Nat {
        if b == 0 { a } else { gcd(b, a % b) }
    }

    #[spec(decreases = n)]
    pub fn sum_from(n: Int, total: Int) -> Int {
        if n <= 0 { total } else { sum_from(n - 1, total + n) }
    }

    #[spec(decreases = n.unsigned_abs())]
    pub fn digits(n: Int) -> Nat {
        if n == 0 { 0 } else { digits(n / 10) + 1 }
    }

    /// Its last call has the measure -1.
    #[spec(decreases = n)]
    pub fn countdown(n: Int) -> Int {
        if n < 0 { 0 } else { countdown(n - 1) + 1 }
    }

    /// Whether steps of two and three lead from zero to `n`.
    #[spec(decreases = n)]
    pub fn is_reached(n: Int) -> bool {
        n == 0 || (0..n).any(|from| from + 2 <= n && n <= from + 3 && is_reached(from))
    }

    #[lemma]
    pub fn majorities_overlap(n: Nat, a: Nat, b: Nat) -> bool {
        implies!(a >= majority(n) && b >= majority(n), a + b > n)
    }

    #[lemma]
    pub fn a_majority_survives(n: Nat, crashed: Nat) -> bool {
        implies!(2 * crashed < n, n - crashed >= majority(n))
    }

    #[lemma]
    pub fn byzantine_quorums_share_an_honest_node(n: Nat, f: Nat) -> bool {
        implies!(n > 3 * f, 2 * (n - f) > n + f)
    }

    #[lemma]
    pub fn two_thirds_is_a_majority(n: Nat, heard: Nat) -> bool {
        implies!(heard > 2 * n / 3, 2 * heard > n)
    }

    #[lemma]
    pub fn fast_quorums_meet_in_a_classic_one(n: Nat) -> bool {
        2 * ceiling(3 * n, 4) + majority(n) > 2 * n
    }

    #[lemma]
    pub fn division_truncates(n: Int) -> bool {
        (-n) / 7 == -(n / 7) && (-n) % 7 == -(n % 7)
    }

    #[lemma]
    pub fn a_midpoint_lies_between(low: Nat, high: Nat) -> bool {
        implies!(low < high, (low..high).contains(&(low + (high - low) / 2)))
    }

    #[lemma]
    pub fn a_remainder_is_small(a: Nat, b: Nat) -> bool {
        implies!(b > 0, a % b < b)
    }

    #[lemma]
    pub fn division_is_undone(a: Nat, b: Nat) -> bool {
        implies!(b > 0, a / b * b + a % b == a)
    }

    #[lemma]
    pub fn a_quotient_is_no_greater(a: Nat, b: Nat) -> bool {
        implies!(b > 0, a / b <= a)
    }

    #[lemma]
    pub fn a_ceiling_covers(a: Nat, b: Nat) -> bool {
        implies!(b > 0, ceiling(a, b) * b >= a)
    }

    #[lemma]
    pub fn a_square_is_not_negative(n: Int) -> bool {
        n * n >= 0
    }

    #[lemma]
    pub fn squares_bound_a_product(a: Int, b: Int) -> bool {
        a * a + b * b >= 2 * a * b
    }

    #[lemma]
    pub fn a_difference_of_squares(a: Int, b: Int) -> bool {
        (a + b) * (a - b) == a * a - b * b
    }

    #[lemma]
    pub fn scaling_keeps_order(a: Int, b: Int, factor: Int) -> bool {
        implies!(a <= b && factor >= 0, a * factor <= b * factor)
    }

    #[lemma]
    pub fn ballots_follow_rounds(early: Nat, late: Nat, id: Nat, n: Nat) -> bool {
        implies!(early < late && id < n, early * n + id < late * n)
    }

    #[lemma]
    pub fn wrapping_is_undone(a: u8, b: u8) -> bool {
        a.wrapping_add(b).wrapping_sub(b) == a
    }

    #[lemma]
    pub fn saturation_never_lowers(a: u32, b: u32) -> bool {
        a.saturating_add(b) >= a.max(b)
    }

    #[lemma]
    pub fn a_checked_sum_agrees(a: i16, b: i16) -> bool {
        a.checked_add(b).is_none_or(|sum| sum as i32 == a as i32 + b as i32)
    }

    #[lemma]
    pub fn bytes_multiply_within_a_word(a: u8, b: u8) -> bool {
        a as u16 * b as u16 <= 65025
    }

    #[lemma]
    pub fn a_wide_average_fits(a: u64, b: u64) -> bool {
        (a as Nat + b as Nat) / 2 <= a.max(b) as Nat
    }

    #[lemma]
    pub fn distances_add_up(a: Int, b: Int, c: Int) -> bool {
        a.abs_diff(c) <= a.abs_diff(b) + b.abs_diff(c)
    }

    #[lemma]
    pub fn clamping_twice_is_clamping(n: Int, low: Int, high: Int) -> bool {
        clamped(clamped(n, low, high), low, high) == clamped(n, low, high)
    }

    #[lemma]
    pub fn only_support_weighs_more_than_nothing(vote: Vote) -> bool {
        implies!(weight(vote) > 0, matches!(vote, Vote::For(_)))
    }

    #[lemma]
    pub fn a_later_round_is_no_none(a: Option<Round>, b: Option<Round>) -> bool {
        implies!(a < b, b.is_some())
    }

    #[lemma]
    pub fn pairs_are_ordered_throughout(a: (Round, Nat), b: (Round, Nat), c: (Round, Nat)) -> bool {
        implies!(a < b && b < c, a < c)
    }

    #[lemma]
    pub fn a_quorum_is_not_empty(q: Quorum<Node>) -> bool {
        exists(|n: Node| q.contains(&n))
    }

    #[lemma]
    pub fn quorums_cannot_disagree(yes: Set<Node>, p: Quorum<Node>, q: Quorum<Node>) -> bool {
        !(p.iter().all(|n| yes.contains(&n)) && q.iter().all(|n| !yes.contains(&n)))
    }

    #[lemma]
    pub fn subsets_chain(a: Set<Node>, b: Set<Node>, c: Set<Node>) -> bool {
        implies!(a.is_subset(&b) && b.is_subset(&c), a.is_subset(&c))
    }

    #[lemma]
    pub fn a_ring_turns(ring: Ring<Node>, a: Node, b: Node, c: Node) -> bool {
        ring.between(a, b, c) == ring.between(c, a, b)
    }

    #[lemma]
    pub fn a_bound_on_a_map_bounds_each_entry(terms: Map<Node, Nat>, n: Node, top: Nat) -> bool {
        implies!(terms.values().all(|term| term <= top), terms[n] <= top)
    }

    #[lemma]
    pub fn triangle_has_a_closed_form(n: Int) -> bool {
        implies!(n >= 0, 2 * triangle(n) == n * (n + 1))
    }

    #[lemma]
    pub fn triangle_never_falls(a: Int, b: Int) -> bool {
        implies!(a <= b, triangle(a) <= triangle(b))
    }

    #[lemma]
    pub fn an_accumulator_adds_a_triangle(n: Int, total: Int) -> bool {
        sum_from(n, total) == total + triangle(n)
    }

    #[lemma]
    pub fn even_is_divisible_by_two(n: Nat) -> bool {
        is_even(n) == (n % 2 == 0)
    }

    #[lemma]
    pub fn odd_is_not_even(n: Nat) -> bool {
        is_odd(n) != is_even(n)
    }

    #[lemma]
    pub fn ackermann_exceeds_its_argument(m: Nat, n: Nat) -> bool {
        ackermann(m, n) > n
    }

    #[lemma]
    pub fn a_logarithm_is_small(n: Int) -> bool {
        implies!(n > 0, (0..n).contains(&log2(n)))
    }

    #[lemma]
    pub fn doubling_outruns_counting(n: Nat) -> bool {
        power_of_two(n) > n
    }

    #[lemma]
    pub fn a_logarithm_undoes_a_power(n: Nat) -> bool {
        power_of_two(n) > 0 && log2(power_of_two(n) as Int) == n as Int
    }

    #[lemma]
    pub fn a_factorial_is_positive(n: Nat) -> bool {
        factorial(n) > 0
    }

    #[lemma(uses(a_factorial_is_positive))]
    pub fn a_factorial_is_no_smaller(n: Nat) -> bool {
        factorial(n) >= n
    }

    #[lemma]
    pub fn fibonacci_never_falls(n: Nat) -> bool {
        fibonacci(n) <= fibonacci(n + 1)
    }

    #[lemma]
    pub fn doubling_outruns_fibonacci(n: Nat) -> bool {
        fibonacci(n) < power_of_two(n)
    }

    #[lemma]
    pub fn a_common_divisor_is_positive(a: Nat, b: Nat) -> bool {
        implies!(a > 0, gcd(a, b) > 0)
    }

    #[lemma]
    pub fn a_countdown_includes_zero(n: Int) -> bool {
        countdown(n) == (n + 1).max(0)
    }

    #[lemma]
    pub fn a_sign_is_no_digit(n: Int) -> bool {
        digits(-n) == digits(n)
    }

    #[lemma]
    pub fn large_values() -> bool {
        triangle(1000) == 500_500
            && factorial(20) == 2_432_902_008_176_640_000
            && gcd(1071, 462) == 21
            && digits(-123) == 3
    }

    #[lemma]
    pub fn a_step_of_two_goes_on(n: Int) -> bool {
        implies!(n >= 0 && is_reached(n), is_reached(n + 2))
    }
}
