//! The sizes of the sorts while a model runs as ordinary Rust.

use std::cell::RefCell;
use std::rc::Rc;

use crate::ir::{Instance, Sort};

thread_local!(static CURRENT: RefCell<Rc<Instance>> = RefCell::default());

/// One entry of [`with_sizes`], from [`Sort::sized`](super::Sort::sized) or
/// [`Quorum::family`](super::Quorum::family).
///
/// ```
/// # use quorate::prelude::*;
/// #[sort]
/// struct Node;
///
/// with_sizes([Node::sized(3)], || {
///     assert_eq!(Node::all().filter(|n| n.index() > 0).collect::<Set<_>>().len(), 2);
/// });
/// ```
#[derive(Clone, Debug)]
pub struct Size(Instance);

impl Size {
    #[doc(hidden)]
    pub fn into_instance(self) -> Instance {
        self.0
    }

    pub(super) fn elements(sort: Sort, size: u32) -> Self {
        Self(Instance { sizes: [(sort, size)].into(), ..Instance::default() })
    }

    pub(super) fn quorums(sort: Sort, family: Vec<u64>) -> Self {
        Self(Instance { quorums: [(sort, family)].into(), ..Instance::default() })
    }
}

/// Runs `code` with these sizes for the sorts, on this thread.
///
/// # Panics
///
/// If a sort is empty, or two quorums do not meet.
///
/// ```
/// # use quorate::prelude::*;
/// #[sort]
/// struct Node;
///
/// with_sizes([Node::sized(3)], || {
///     assert!(exists(|a: Node, b: Node| a != b));
/// });
/// ```
pub fn with_sizes<R>(sizes: impl IntoIterator<Item = Size>, code: impl FnOnce() -> R) -> R {
    let mut instance = Instance::default();
    for Size(part) in sizes {
        instance.sizes.extend(part.sizes);
        instance.quorums.extend(part.quorums);
    }
    assert!(
        instance.is_legal(),
        "each sort needs an element, and a family needs quorums of a sized sort, of which every two meet"
    );
    with_instance(instance, code)
}

#[doc(hidden)]
pub fn with_instance<R>(instance: Instance, code: impl FnOnce() -> R) -> R {
    struct Restore(Rc<Instance>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0.clone());
        }
    }
    let _restore = Restore(CURRENT.replace(Rc::new(instance)));
    code()
}

pub(crate) fn current() -> Rc<Instance> {
    CURRENT.with_borrow(Rc::clone)
}
