//! Random elements of a few kinds, on random meshes: what is grouped into kernels, and that nothing is lost.
//!
//! In a debug build `compile` itself asserts that each place is written once, and read only after that.

use sparse_jacobian::prelude::*;
use sparse_jacobian::{Cpu, Error};

use crate::oracle::{assert_close, points};
use crate::random::Random;

/// The operations of a kind of element. Each takes the result so far and the unknown with this number.
type Kind = Vec<(usize, usize)>;

#[derive(Clone)]
struct Element {
    kind: usize,
    unknowns: [usize; 3],
    constant: f64,
    row: usize,
}

#[sparse_jacobian]
fn model(x: &[f64], y: &mut [f64], kinds: &[Kind], elements: &[Element]) {
    for element in elements {
        let mut value = (x[element.unknowns[0]] + element.constant).sin();
        for &(operation, unknown) in &kinds[element.kind] {
            let other = x[element.unknowns[unknown]];
            value = match operation {
                0 => value * other,
                1 => (value - other).atan(),
                2 => value.hypot(other),
                3 => value / (other + value * value).exp(),
                _ => {
                    if value < other {
                        value * value
                    } else {
                        other * value.cos()
                    }
                }
            };
        }
        y[element.row] += value;
    }
}

/// A ring or a network. The same seed gives the same kinds for any number of elements.
fn mesh(seed: u64, count: usize) -> (Vec<Kind>, Vec<Element>) {
    let mut random = Random::new(seed);
    // Kinds differ in length, so that no two are the same.
    let kinds: Vec<Kind> = (0..1 + random.below(4))
        .map(|kind| (0..2 + kind).map(|_| (random.below(5), random.below(3))).collect())
        .collect();
    let reach = [1, count / 3][random.below(2)];
    let element = |row: usize| {
        let (near, far) = (1 + random.below(reach), 1 + random.below(reach));
        let unknowns = [row, row + near, row + near + far].map(|unknown| unknown % count);
        Element { kind: random.below(kinds.len()), unknowns, constant: 0.1 + row as f64 / count as f64, row }
    };
    let elements = (0..count).map(element).collect();
    (kinds, elements)
}

fn shuffled(seed: u64, elements: &[Element]) -> Vec<Element> {
    let (mut random, mut elements) = (Random::new(seed), elements.to_vec());
    (1..elements.len()).for_each(|last| elements.swap(last, random.below(last + 1)));
    elements
}

/// The kernels of a plan, once its results at other points have been found to be the prepared plan's.
fn kernels(kinds: &[Kind], elements: &[Element]) -> Result<usize, Error> {
    let (f, points) =
        (model::bind(kinds, elements).outputs(elements.len()), points(3, elements.len(), -1.0, 1.0));
    let (mut compiled, mut prepared) = (f.compile(&Cpu::default(), &points[0])?, f.prepare(&points[0])?);
    for x in &points[1..] {
        compiled.evaluate(x)?;
        prepared.evaluate(&f, x)?;
        let (found, expected) = (compiled.jacobian().to_sprs()?, prepared.jacobian());
        assert!(found.indptr() == expected.indptr() && found.indices() == expected.indices());
        assert_close(
            &[compiled.value().as_slice(), found.data()],
            &[prepared.value(), expected.data()],
            1e-11,
        );
    }
    Ok(compiled.kernels())
}

#[test]
fn each_kind_is_one_kernel_or_two_for_any_number_and_order_of_elements() -> Result<(), Error> {
    for seed in 0..12 {
        println!("seed {seed}");
        for count in [60, 600] {
            let (kinds, elements) = mesh(seed, count);
            // Long affine stretches are a kernel apart from the other rows.
            assert!((kinds.len()..=2 * kinds.len()).contains(&kernels(&kinds, &elements)?));
            assert_eq!(kernels(&kinds, &shuffled(seed, &elements))?, kinds.len());
        }
    }
    Ok(())
}

#[test]
fn scattered_elements_need_only_sums_besides() -> Result<(), Error> {
    for seed in 0..8 {
        println!("seed {seed}");
        for count in [300, 1200] {
            let ((kinds, mut elements), mut random) = (mesh(seed, count), Random::new(!seed));
            elements.iter_mut().for_each(|element| element.row = random.below(count / 5));
            for elements in [shuffled(seed, &elements), elements] {
                let found = kernels(&kinds, &elements)?;
                assert!(found <= 2 * kinds.len() + 12, "{found} kernels for {} kinds", kinds.len());
            }
        }
    }
    Ok(())
}
