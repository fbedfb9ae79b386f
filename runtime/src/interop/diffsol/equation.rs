//! One function of the time, the state and the parameters, with its plans and its two Jacobians.

#![allow(missing_docs, reason = "it is hidden from users")]

use std::cell::{Ref, RefCell};

use sprs::CsMat;

use super::binding::Bind;
use super::block::Block;
use crate::base::Error;
use crate::plan::{EitherPlan, LastPoint, Options, Prepared, RealSignature, Route, Statistics, Wanted};

/// Where an equation is evaluated.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub(super) t: f64,
    pub(super) y: &'a [f64],
    pub(super) parameters: &'a [f64],
}

/// Which of the two Jacobians.
#[derive(Clone, Copy)]
pub enum By {
    States,
    Parameters,
}

pub trait Equation {
    fn outputs(&self) -> usize;

    fn value(&self, at: At<'_>, value: &mut [f64]) -> Result<(), Error>;

    /// Computes a Jacobian, unless it is that of this point already.
    fn update(&self, by: By, at: At<'_>) -> Result<(), Error>;

    /// Makes the next update compute, as the closure may read something that has changed.
    fn forget(&self, by: By);

    /// A Jacobian, as of its last update.
    fn jacobian(&self, by: By) -> Ref<'_, Block>;

    /// For each real that the function declares, the parameter that it is.
    fn sources(&self) -> &[Option<usize>];
}

/// Each with the point that it is for, in the order of [`By`].
type Jacobians = [(Block, LastPoint); 2];

pub struct PlannedEquation<S: RealSignature<f64>, B> {
    pub(super) bind: B,
    plan: RefCell<EitherPlan<S>>,
    jacobians: RefCell<Jacobians>,
}

impl<S: RealSignature<f64>, B: Bind<S>> PlannedEquation<S, B> {
    pub(super) fn new(bind: B, at: At<'_>, options: Options) -> Result<Self, Error> {
        let (plan, jacobians) = Self::planned(&bind, &Prepared, at, options.grow(false).csc(false))?;
        Ok(Self { bind, plan: plan.into(), jacobians: jacobians.into() })
    }

    pub(super) fn reroute(&mut self, route: &impl Route, at: At<'_>) -> Result<(), Error> {
        let options = self.plan.get_mut().options().clone();
        (*self.plan.get_mut(), *self.jacobians.get_mut()) = Self::planned(&self.bind, route, at, options)?;
        // A constant that cannot be compared is reported here, and not in the middle of a solve.
        self.plan.get_mut().check(&self.bind.bound(at.t, at.parameters)?, at.y)
    }

    fn planned(
        bind: &B,
        route: &impl Route,
        at: At<'_>,
        options: Options,
    ) -> Result<(EitherPlan<S>, Jacobians), Error> {
        let f = bind.bound(at.t, at.parameters)?;
        let mut plan =
            route.plan(&f, at.y, options, Wanted { value: true, by_parameters: B::HAS_PARAMETERS })?;
        let by_parameters = if B::HAS_PARAMETERS {
            plan.evaluate_by_parameters(&f, at.y)?;
            Block::gathered(plan.parameter_jacobian(), bind.sources(), at.parameters.len())
        } else {
            Block::new(CsMat::zero((plan.shape().0, 0)).view())
        };
        let blocks = [Block::new(plan.jacobian()), by_parameters];
        Ok((plan, blocks.map(|block| (block, LastPoint::default()))))
    }
}

impl<S: RealSignature<f64>, B> PlannedEquation<S, B> {
    pub(super) fn evaluations(&self) -> Statistics {
        self.plan.borrow().statistics()
    }
}

impl<S: RealSignature<f64>, B: Bind<S>> Equation for PlannedEquation<S, B> {
    fn outputs(&self) -> usize {
        self.plan.borrow().shape().0
    }

    fn value(&self, at: At<'_>, value: &mut [f64]) -> Result<(), Error> {
        self.plan.borrow_mut().value_into(&self.bind.bound(at.t, at.parameters)?, at.y, value)
    }

    fn update(&self, by: By, at: At<'_>) -> Result<(), Error> {
        let (block, point) = &mut self.jacobians.borrow_mut()[by as usize];
        point.move_to(&[&[at.t], at.parameters, at.y], || {
            let (f, mut plan) = (self.bind.bound(at.t, at.parameters)?, self.plan.borrow_mut());
            match by {
                By::States => plan.evaluate(&f, at.y).map(|()| block.load(plan.jacobian().data())),
                By::Parameters if B::HAS_PARAMETERS => plan
                    .evaluate_by_parameters(&f, at.y)
                    .map(|()| block.load(plan.parameter_jacobian().data())),
                By::Parameters => Ok(()),
            }
        })
    }

    fn forget(&self, by: By) {
        self.jacobians.borrow_mut()[by as usize].1.forget();
    }

    fn jacobian(&self, by: By) -> Ref<'_, Block> {
        Ref::map(self.jacobians.borrow(), |jacobians| &jacobians[by as usize].0)
    }

    fn sources(&self) -> &[Option<usize>] {
        self.bind.sources()
    }
}

/// What a function beside the right-hand side is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Output,
    Events,
    Jump,
    Start,
}

/// The functions beside the right-hand side, as a list in their types.
pub trait Extras {
    /// The last one that was added for `role`.
    fn find(&self, role: Role) -> Option<&dyn Equation>;
}

/// The list `X` with one more function.
pub type Extended<X, S, B> = (X, Role, PlannedEquation<S, B>);

impl Extras for () {
    fn find(&self, _: Role) -> Option<&dyn Equation> {
        None
    }
}

impl<X: Extras, S: RealSignature<f64>, B: Bind<S>> Extras for Extended<X, S, B> {
    fn find(&self, role: Role) -> Option<&dyn Equation> {
        let (earlier, own, equation) = self;
        if *own == role { Some(equation) } else { earlier.find(role) }
    }
}
