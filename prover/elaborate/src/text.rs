//! What a theory was read from. With it, the theory can be read at another size and no file is opened again.

use std::fmt;
use std::sync::Arc;

use anml_syntax::{Diagnostic, Sources};

use crate::input::{BadInput, Options, Reading};
use crate::load::Loaded;
use crate::reduction::Reduction;

#[derive(Clone)]
pub(crate) struct Text {
    pub(crate) loaded: Arc<Loaded>,
    pub(crate) sources: Arc<Sources>,
    pub(crate) reading: Reading,
    /// Its one claim is to be rewritten so, at whichever size it is read.
    pub(crate) reduction: Option<Arc<Reduction>>,
    /// Those that matter once the files are loaded.
    options: Options<'static>,
}

impl fmt::Debug for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.sources.get(self.loaded.main).name)
    }
}

impl Text {
    pub(crate) fn new(loaded: Loaded, sources: &Sources, reading: Reading, options: &Options<'_>) -> Self {
        let &Options {
            ref settings,
            max_expansion,
            keeps_notation,
            is_for_certificates,
            allowance,
            stop,
            ..
        } = options;
        let options = Options {
            settings: settings.clone(),
            max_expansion,
            keeps_notation,
            is_for_certificates,
            allowance,
            stop,
            ..Options::default()
        };
        Self {
            loaded: Arc::new(loaded),
            sources: Arc::new(sources.clone()),
            reading,
            reduction: None,
            options,
        }
    }

    pub(crate) fn with_settings(&self, settings: Vec<(String, i64)>) -> Self {
        Self { options: Options { settings, ..self.options.clone() }, ..self.clone() }
    }

    pub(crate) fn with_reduction(&self, reduction: Reduction) -> Self {
        Self { reduction: Some(reduction.into()), ..self.clone() }
    }

    /// The options that read just one claim, with `size` for a `param`.
    pub(crate) fn options_at(&self, parameter: &str, size: i64, claim: &str) -> Options<'static> {
        let mut options = Options { only: vec![claim.to_owned()], ..self.options.clone() };
        options.settings.push((parameter.to_owned(), size));
        options
    }

    pub(crate) fn first_error(&self, bad: &BadInput) -> String {
        let placed = |error: &Diagnostic| format!("{}, at {}", error.message, self.sources.place(error.span));
        match bad {
            BadInput::Unreadable { message, .. } => message.clone(),
            BadInput::Errors(errors) => errors.first().map_or(String::new(), placed),
            BadInput::Exhausted(limit) => placed(limit),
        }
    }
}
