//! The edge to the worker that runs this module: its clock, its memory and its one call.

use std::alloc::System;
use std::cell::RefCell;
use std::time::Duration;

use anml_prover::Gauges;
use cap::Cap;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::Engine;

/// A module's memory never shrinks, so its size would blame one claim for what an earlier one used.
#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);

const GAUGES: Gauges =
    Gauges { now: || Duration::from_secs_f64(now() / 1000.0), memory_used: || ALLOCATOR.allocated() };

thread_local!(static ENGINE: RefCell<Engine> = RefCell::new(Engine::new(GAUGES)));

#[wasm_bindgen]
extern "C" {
    /// In milliseconds.
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;

    #[wasm_bindgen(js_namespace = self, js_name = postMessage)]
    fn post_message(json: &str);
}

/// Posts the progress of a request, and returns its reply.
#[wasm_bindgen]
pub fn answer(request: &str) -> String {
    let progress = |found: serde_json::Value| post_message(&found.to_string());
    ENGINE.with_borrow_mut(|engine| engine.answer(request, &progress)).to_string()
}
