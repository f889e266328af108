//! The property tests, over the registered schemes.

mod hybrids;
mod limits;
mod rules;
mod victims;

use ftlab_check::schemes;
use ftlab_ftl::Scheme;

fn scheme(name: &str) -> &'static Scheme {
    schemes()
        .find(|scheme| scheme.about.name == name)
        .expect("the scheme is registered")
}
