//! The engine's errors, as Python's exceptions.

use ftlab_core::Error;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

pyo3::import_exception!(ftlab._errors, InputError);
pyo3::import_exception!(ftlab._errors, SimulationError);

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(*message),
        Error::Fault(message) => SimulationError::new_err(*message),
        Error::Output(error) => error.into(),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}
