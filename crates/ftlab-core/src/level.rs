//! Ageing's stopping rule: when a figure, taken round by round, has stopped moving.

/// In fewer rounds, the turn from a fall to a rise can pass for a level stretch.
const LEAST_ROUNDS: usize = 8;

/// Compares the second half of the rounds with the quarter before it, and its own two quarters
/// with each other. These stretches grow with the ageing, so a drift too slow to show from one
/// round to the next adds up until it does.
pub fn is_level(history: &[f64], tolerance: f64) -> bool {
    let mean = |from: usize, to: usize| {
        let part = &history[history.len() * from / 4..history.len() * to / 4];
        part.iter().sum::<f64>() / part.len() as f64
    };
    let agree = |a: f64, b: f64| (a - b).abs() <= tolerance * a.min(b);
    history.len() >= LEAST_ROUNDS && agree(mean(1, 2), mean(2, 4)) && agree(mean(2, 3), mean(3, 4))
}

#[cfg(test)]
mod tests {
    use super::is_level;

    #[test]
    fn a_drift_far_below_the_tolerance_in_each_round_is_seen() {
        // After 20 rounds the means are those of rounds 7 and 14.5: 3.6% apart.
        let rising: Vec<_> = (0..20).map(|n| 1.0 + 0.005 * f64::from(n)).collect();
        assert!(!is_level(&rising, 0.02));
        assert!(is_level(&rising, 0.04));
    }

    #[test]
    fn the_first_quarter_and_noise_do_not_count() {
        assert!(is_level(&[1.0, 2.0, 5.1, 4.9, 5.1, 4.9, 5.1, 4.9], 0.001));
        assert!(!is_level(&[5.0; 7], 0.02));
    }

    #[test]
    fn a_dip_is_not_level() {
        assert!(!is_level(&[1.0, 5.0, 5.0, 5.0, 4.8, 4.8, 5.2, 5.2], 0.02));
    }
}
