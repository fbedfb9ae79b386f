//! Replaces `Self` by the path of its type, so that it is mapped to a twin type like any other name.
//!
//! ```text
//! Self::new(a)   =>   Point::new(a)
//! ```

use syn::Path;
use syn::visit_mut::{self, VisitMut};

/// Replaces `Self` by this path. Associated types such as `Self::Output` stay.
pub struct SubstituteSelf<'a>(pub &'a Path);

impl VisitMut for SubstituteSelf<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        if ty.path.segments.len() == 1 || ty.path.segments[0].ident != "Self" {
            visit_mut::visit_type_path_mut(self, ty);
        }
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        visit_mut::visit_path_mut(self, path);
        if path.segments.first().is_some_and(|first| first.ident == "Self") {
            let rest: Vec<_> = path.segments.iter().skip(1).cloned().collect();
            *path = self.0.clone();
            path.segments.extend(rest);
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
