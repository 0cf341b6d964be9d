//! A theory as an editor shows it, with each error and each verdict at its place in the text.

use anml_elaborate::{BadInput, FileSource, Options, Origin, Theory, read_theory};
use anml_prover::{Unknown, Verdict};
use anml_syntax::tree::{Declaration, DeclarationKind, Statement, Tree};
use anml_syntax::{Diagnostic, FileId, Sources, Span, parse_theory};

use crate::files::imported_by;
use crate::report::counterexample::account_lines;
use crate::report::text::details;
use crate::status::Assessment;

/// A text with all that it imports, as far as they could be read.
pub struct Document {
    pub theory: Result<Theory, BadInput>,
    pub sources: Sources,
    pub main: FileId,
}

impl Document {
    /// Returns `None` if there is no text at `origin`.
    pub fn read(origin: &Origin, options: &Options<'_>) -> Option<Self> {
        let mut sources = Sources::default();
        let theory: Result<Theory, BadInput> = read_theory(&mut sources, origin, options);
        Some(Self { theory, main: sources.files().next()?, sources })
    }

    pub fn declarations(&self, file: FileId) -> Vec<Declaration> {
        parse_theory(&self.sources, file, &mut Tree::default()).declarations
    }

    /// Lists the places of the written claims. The theory's claims begin with those, in the same order.
    pub fn claim_places(&self) -> Vec<Span> {
        let is_claim = |declaration: &Declaration| {
            matches!(
                declaration.kind,
                DeclarationKind::Statement(Statement::Theorem | Statement::Nontheorem, ..)
            )
        };
        self.declarations(self.main).into_iter().filter(is_claim).map(|claim| claim.span).collect()
    }

    /// Lists the errors, all in the main text. One in another file stands at its import, or else at the first.
    pub fn errors(&self, files: &dyn FileSource) -> Vec<Diagnostic> {
        let start = Span::new(self.main, 0..0);
        let errors: &[Diagnostic] = match &self.theory {
            Ok(_) => return Vec::new(),
            Err(BadInput::Unreadable { message, help }) => {
                return vec![Diagnostic::new(start, message, help)];
            }
            Err(BadInput::Errors(errors)) => errors,
            Err(BadInput::Exhausted(limit)) => std::slice::from_ref(limit),
        };
        let is_import = |declaration: &Declaration| matches!(declaration.kind, DeclarationKind::Import(_));
        let imports: Vec<(Span, Option<FileId>)> =
            (self.declarations(self.main).into_iter().filter(is_import))
                .map(|import| (import.span, imported_by(&self.sources, &import, files)))
                .collect();
        let in_main = |error: &Diagnostic| {
            if error.span.file == self.main {
                return error.clone();
            }
            let import = imports.iter().find(|import| import.1 == Some(error.span.file)).or(imports.first());
            let message: String = format!("{}: {}", self.sources.place(error.span), error.message);
            Diagnostic::new(import.map_or(start, |import| import.0), message, &error.help)
        };
        errors.iter().map(in_main).collect()
    }

    /// Finds the tactic at which a claim's script fails, if that is in the main text.
    pub fn failing_tactic(&self, assessment: &Assessment<'_>) -> Option<Span> {
        let Verdict::Unknown(Unknown::Script(failure)) = &assessment.report.verdict else { return None };
        Some(failure.span).filter(|span| span.file == self.main)
    }
}

/// Lists all that there is to say below a verdict, since an editor has no standard error for a run that meets an error.
pub fn explanation(assessment: &Assessment<'_>) -> Vec<String> {
    let mut lines: Vec<String> = details(assessment);
    if let Verdict::Unknown(Unknown::RunError(error)) = &assessment.report.verdict {
        lines.extend(account_lines(&error.lines));
    }
    lines
}
