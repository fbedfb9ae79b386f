//! The lazy graph behind arrays. A node is in memory, or has a recipe to compute it, or stands in for an unknown
//! argument.

use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::backend::Device;
use crate::backend::{Executable, Source};
use crate::base::Error;
use crate::ir::{Layout, Loops};
use crate::ir::{Precision, Value};
use crate::lower::{Target, lower};

/// A longer chain of pending operations is computed at once, so that a loop over time steps does not pile them up.
const LONGEST_CHAIN: usize = 48;

pub struct Node<D: Device> {
    pub device: D,
    pub precision: Precision,
    pub layout: Layout,
    /// Whether it is, or depends on, the stand-in for an argument of a function that is being traced.
    pub is_traced: bool,
    /// The longest chain of operations that were still to be done when it was made.
    depth: usize,
    memory: OnceLock<D::Memory>,
    /// How to compute it. This is dropped once there is memory, which frees the inputs that only it had kept alive.
    recipe: Mutex<Option<Recipe<D>>>,
}

#[derive(Clone)]
pub struct Recipe<D: Device> {
    pub graph: Arc<Loops>,
    pub inputs: Vec<Arc<Node<D>>>,
    pub planes: Vec<Value>,
}

impl<D: Device> Node<D> {
    fn new(device: &D, precision: Precision, layout: Layout, is_traced: bool) -> Self {
        let (memory, recipe) = Default::default();
        Self { device: device.clone(), precision, layout, is_traced, depth: 0, memory, recipe }
    }

    pub(super) fn stored(device: &D, precision: Precision, layout: Layout, memory: D::Memory) -> Arc<Self> {
        let mut node = Self::new(device, precision, layout, false);
        node.memory = memory.into();
        Arc::new(node)
    }

    pub fn stand_in(&self) -> Arc<Self> {
        Arc::new(Self::new(&self.device, self.precision, self.layout, true))
    }

    #[track_caller]
    pub fn pending(
        device: &D,
        precision: Precision,
        layout: Layout,
        recipe: Recipe<D>,
    ) -> Result<Arc<Self>, Error> {
        let mut node =
            Self::new(device, precision, layout, recipe.inputs.iter().any(|input| input.is_traced));
        let waiting = recipe.inputs.iter().filter(|input| input.memory.get().is_none());
        node.depth = 1 + waiting.map(|input| input.depth).max().unwrap_or(0);
        node.recipe = Mutex::new(Some(recipe));
        let node = Arc::new(node);
        if node.depth > LONGEST_CHAIN && !node.is_traced {
            node.memory()?;
        }
        Ok(node)
    }

    fn recipe(&self) -> MutexGuard<'_, Option<Recipe<D>>> {
        self.recipe.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Computes the numbers, unless that has been done.
    #[track_caller]
    pub(super) fn memory(self: &Arc<Self>) -> Result<&D::Memory, Error> {
        if let Some(memory) = self.memory.get() {
            return Ok(memory);
        }
        if self.is_traced {
            let reason = "it asks for the numbers of an array that depends on the input or on a parameter";
            return Err(Error::NotCompilable { reason, location: Location::caller() });
        }
        let mut flat = Flat::default();
        let planes = flat.add(self, |_| true);
        // Each leaf lacks a recipe and is no stand-in, so it has memory.
        let inputs: Vec<_> = flat.leaves.iter().map(|leaf| (leaf.layout, leaf.source())).collect();
        let computed = compute(&self.device, self.precision, &flat.graph, &inputs, (self.layout, &planes))?;
        let memory = self.memory.get_or_init(|| computed);
        self.recipe().take();
        Ok(memory)
    }

    /// The memory of a computed node, as an input of a run.
    pub(super) fn source(&self) -> Source<'_, D> {
        Source::Device(self.memory.get().expect("the node has been computed"), 0)
    }

    /// The memory, to be written to, if no other array can see it.
    pub(super) fn own_memory(self: &mut Arc<Self>) -> Option<&mut D::Memory> {
        Arc::get_mut(self)?.memory.get_mut()
    }
}

/// Runs `loops` once, and returns the memory of its `output`.
pub(super) fn compute<D: Device>(
    device: &D,
    precision: Precision,
    loops: &Loops,
    inputs: &[(Layout, Source<'_, D>)],
    output: (Layout, &[Value]),
) -> Result<D::Memory, Error> {
    let (layouts, sources): (Vec<_>, Vec<_>) = inputs.iter().copied().unzip();
    let target = Target { runs_once: true, ..device.target(precision) };
    let mut executable = Executable::new(device, lower(loops, target, &layouts, &[output])?)?;
    executable.run(sources).map(|()| executable.into_output())
}

/// A traced function may be a chain of any length, so this does not recurse.
impl<D: Device> Drop for Node<D> {
    fn drop(&mut self) {
        let inputs = |node: &Self| node.recipe().take().map(|recipe| recipe.inputs).unwrap_or_default();
        let mut pending = inputs(self);
        while let Some(node) = pending.pop() {
            pending.extend(Arc::into_inner(node).iter().flat_map(inputs));
        }
    }
}

/// The recipes of some nodes, as one graph.
pub struct Flat<D: Device> {
    pub graph: Loops,
    /// The inputs of the graph.
    pub leaves: Vec<Arc<Node<D>>>,
    /// The planes of each node that has been added, by its address.
    known: FxHashMap<*const Node<D>, Vec<Value>>,
    /// The nodes that have been added. Keeping them alive ensures that no other node gets one of their addresses.
    added: Vec<Arc<Node<D>>>,
}

impl<D: Device> Default for Flat<D> {
    fn default() -> Self {
        Self { graph: Loops::default(), leaves: Vec::new(), known: FxHashMap::default(), added: Vec::new() }
    }
}

impl<D: Device> Flat<D> {
    /// Adds `root` and all that it needs to the graph, and returns its planes. A node with a recipe is still a leaf if
    /// it has inputs and `opens` refuses it.
    pub fn add(&mut self, root: &Arc<Node<D>>, opens: impl Fn(&Node<D>) -> bool) -> Vec<Value> {
        let mut pending = vec![root.clone()];
        while let Some(node) = pending.pop() {
            if self.known.contains_key(&Arc::as_ptr(&node)) {
                continue;
            }
            let recipe = node.recipe().clone().filter(|recipe| recipe.inputs.is_empty() || opens(&node));
            let planes = match recipe {
                Some(Recipe { graph, inputs, planes }) => {
                    let known =
                        inputs.iter().map(|input| self.known.get(&Arc::as_ptr(input)).map(Vec::as_slice));
                    let Some(known) = known.collect::<Option<Vec<_>>>() else {
                        pending.extend([node].into_iter().chain(inputs.into_iter().rev()));
                        continue;
                    };
                    self.graph.inline(&graph, &planes, &known)
                }
                None => {
                    self.leaves.push(node.clone());
                    self.graph.input(self.leaves.len() - 1, node.layout)
                }
            };
            self.known.insert(Arc::as_ptr(&node), planes);
            self.added.push(node);
        }
        self.known[&Arc::as_ptr(root)].clone()
    }
}
