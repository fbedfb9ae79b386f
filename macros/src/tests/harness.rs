//! Runs test cases so that a panic, a hang or a stack overflow is reported with the name of its case.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use proc_macro2::TokenStream;

use crate::options::Attribute;

/// The stack that rustc gives a macro, less a quarter for rustc's own frames.
const STACK: usize = 6 << 20;
/// The time after which a case counts as hanging.
const PATIENCE: Duration = Duration::from_secs(60);

/// Holds the item that is being expanded.
#[derive(Clone, Default)]
pub struct Case(Arc<Mutex<String>>);

impl Case {
    /// The expansion, which must parse.
    pub fn expand(&self, attribute: Attribute, options: TokenStream, item: TokenStream) -> TokenStream {
        let mut expansion = self.expand_unchecked(attribute, options, item.clone());
        // rustc expands these later, through a trait's macro and a marked one.
        match syn::parse2(item.clone()) {
            Ok(syn::Item::Impl(block)) if block.trait_.is_some() && !is_refusal(&expansion) => {
                expansion.extend(crate::emit::impls::implement(quote::quote!([] #item)));
            }
            Ok(syn::Item::Fn(syn::ItemFn { block, .. })) => {
                _ = crate::emit::macro_rules::in_twin(quote::quote!(value #block))
            }
            _ => {}
        }
        if let Err(error) = syn::parse2::<syn::File>(expansion.clone()) {
            panic!("the expansion does not parse: {error}\n{expansion}");
        }
        expansion
    }

    /// For an expansion that may be too deep for syn.
    pub fn expand_unchecked(
        &self,
        attribute: Attribute,
        options: TokenStream,
        item: TokenStream,
    ) -> TokenStream {
        *self.0.lock().unwrap() = format!("#[{}({options})] {item}", attribute.name());
        crate::expand::expand(attribute, options, item)
    }
}

/// Runs each case on a thread of its name, and then fails with those that did, shortest first.
pub fn run_all<T: Send + 'static>(
    cases: impl IntoIterator<Item = (String, impl FnOnce(&Case) -> T + Send + 'static)>,
) -> Vec<T> {
    let (mut results, mut failures) = (Vec::new(), Vec::new());
    for (name, run) in cases {
        let (case, (sender, receiver)) = (Case::default(), mpsc::channel());
        let (own, thread) = (case.clone(), std::thread::Builder::new().name(name.clone()).stack_size(STACK));
        thread.spawn(move || _ = sender.send(run(&own))).unwrap();
        match receiver.recv_timeout(PATIENCE) {
            Ok(result) => results.push(result),
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("{name} hangs on {}", case.0.lock().unwrap()),
            Err(_) => failures.push(format!("{name} fails on {}", case.0.lock().unwrap())),
        }
    }
    failures.sort_by_key(String::len);
    assert!(failures.is_empty(), "{} cases failed:\n{}", failures.len(), failures.join("\n"));
    results
}

pub fn is_refusal(expansion: &TokenStream) -> bool {
    expansion.to_string().contains(":: core :: compile_error !")
}
