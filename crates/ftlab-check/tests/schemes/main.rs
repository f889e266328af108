//! The property tests, over the registered schemes.

mod hybrids;
mod limits;
mod rules;
mod victims;

use ftlab_sim::config::Named;
use ftlab_sim::ftl::Scheme;

fn scheme(name: &str) -> &'static Scheme {
    Named::named(name).expect("the scheme is registered")
}
