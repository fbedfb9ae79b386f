//! NaN and infinity in an input or a parameter are numbers like any other: no error, and nothing that lingers.

use crate::kinds::{KINDS, Point, agree, is_close};

/// The start with `number` for one input, or for the parameter.
fn with(input: Option<usize>, number: f64) -> Point {
    let mut at = Point::start();
    *input.map_or(&mut at.gain, |input| &mut at.x[input]) = number;
    at
}

#[test]
fn they_reach_only_what_depends_on_them() {
    for kind in KINDS {
        let (mut plan, at_other) =
            (kind.prepare(&Point::start(), &|| 1.0).unwrap(), kind.undisturbed(&Point::other()));
        // Two that tests read, one that only an arm not taken does, a factor, and a term of the long sum.
        for input in [Some(1), Some(2), Some(3), Some(4), Some(30), None] {
            let [low, middle, high] = [0.3, 1.7, 2.9].map(|number| {
                plan.evaluate_at(&with(input, number), &|| 1.0).unwrap();
                plan.results()
            });
            for number in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                let (at, case) = (with(input, number), format!("{kind:?} with {number} for {input:?}"));
                plan.evaluate_at(&at, &|| 1.0).expect(&case);
                let results = plan.results();
                assert!(
                    kind.plain(&at).into_iter().zip(&results).all(|(a, &b)| is_close(b, Some(a))),
                    "{case}"
                );
                for k in (0..results.len()).filter(|&k| low[k] == middle[k] && middle[k] == high[k]) {
                    assert!(
                        is_close(results[k], low[k]),
                        "{case}: result {k} is {:?}, not {:?}",
                        results[k],
                        low[k]
                    );
                }

                let mut made_there = kind.prepare(&at, &|| 1.0).expect(&case);
                assert!(agree(&made_there.results(), &results), "{case}, at set-up");
                for plan in [&mut plan, &mut made_there] {
                    plan.evaluate_at(&Point::other(), &|| 1.0).expect(&case);
                    assert!(agree(&plan.results(), &at_other), "{case}, afterwards");
                }
            }
        }
    }
}
