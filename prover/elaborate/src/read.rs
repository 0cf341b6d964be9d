//! The ways to read a theory. Each runs the same passes: load, resolve, lower.

use std::sync::Arc;

use anml_syntax::{FileId, Sources};

use crate::fault::Errors;
use crate::input::{BadInput, Options, Origin, Reading};
use crate::load::{Loaded, Loader};
use crate::lower::{Purpose, compare, lower};
use crate::parametric::{Lifted, Obstacle, Request, lift};
use crate::resolve::{Resolved, resolve};
use crate::text::Text;
use crate::theory::{Claim, Comparison, Theory};
use crate::typed::declarations::TypedTheory;
use crate::typed::general::with_strangers;

/// The typed theory is the same at every size but for its agents, so a small one will do.
const SIZE_OF_TYPED_THEORY: i64 = 20;

/// Reads a theory with its imports. Its own claims are kept, and theirs are not.
pub fn read_theory(
    sources: &mut Sources,
    origin: &Origin,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    read_main(sources, origin, Reading::File, options)
}

/// Reads a theory as [`read_theory`] does, but infers the names that it does not declare, and lets
/// its protocol lack `closed`.
pub fn read_session(
    sources: &mut Sources,
    origin: &Origin,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    read_main(sources, origin, Reading::Session, options)
}

fn read_main(
    sources: &mut Sources,
    origin: &Origin,
    reading: Reading,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    let mut loader = Loader::new(sources, options);
    let main: FileId = loader.load(origin)?;
    elaborate_and_keep(loader.finish(main), sources, reading, options)
}

/// Reads one formula as a theorem of the `imports`. Other names are inferred from their positions.
/// A user's file counts whole, but a standard theory keeps its `local` declarations to itself.
pub fn read_formula(
    sources: &mut Sources,
    text: &str,
    imports: &[Origin],
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    let mut loader = Loader::new(sources, options);
    let mut files: Vec<FileId> = Vec::new();
    for import in imports {
        let file: FileId = loader.load(import)?;
        if !matches!(import, Origin::Standard(_)) {
            loader.count_whole(file);
        }
        files.push(file);
    }
    let (main, formula) = loader.add_formula("formula", text, &files)?;
    elaborate_and_keep(loader.finish(main), sources, Reading::Theorem(formula), options)
}

/// Reads a theory with one claim in place of its own: that no run reaches a state where `target` holds.
pub fn read_target(
    sources: &mut Sources,
    origin: &Origin,
    target: &str,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    let mut loader = Loader::new(sources, options);
    let file: FileId = loader.load(origin)?;
    loader.count_whole(file);
    let (main, target) = loader.add_formula("--to", target, &[file])?;
    elaborate_and_keep(loader.finish(main), sources, Reading::Target(target), options)
}

/// Reads two versions of a theory, to compare their acts.
pub fn read_comparison(
    sources: &mut Sources,
    new: &Origin,
    old: &Origin,
    options: &Options<'_>,
) -> Result<Comparison, BadInput> {
    let options: Options<'_> = options.clone().without_claims();
    let mut errors = Errors::default();
    let mut read = |origin: &Origin| -> Result<Option<TypedTheory>, BadInput> {
        let mut loader = Loader::new(sources, &options);
        let main: FileId = loader.load(origin)?;
        let loaded: Loaded = loader.finish(main);
        loaded.errors.iter().for_each(|error| errors.add(error.clone()));
        Ok(resolve(&loaded, sources, Reading::File, &options, &mut errors).theory)
    };
    let versions: Option<(TypedTheory, TypedTheory)> =
        read(new)?.zip(read(old)?).filter(|_| errors.is_empty());
    versions
        .and_then(|(new, old)| compare(new, old, sources, &options, &mut errors))
        .ok_or_else(|| BadInput::Errors(errors.into_sorted()))
}

/// A theory that has been read again for one claim, with another value of a `param`.
#[derive(Debug)]
pub struct Resized {
    pub theory: Theory,
    /// It is about that value alone. A default claim about an agent is missing where the agent is.
    pub claim: Option<Claim>,
}

/// Reads the text of `theory` again, with `size` for one of its `parameters`. Fails with its first error, as one line.
pub fn read_at_size(theory: &Theory, claim: &Claim, parameter: &str, size: i64) -> Result<Resized, String> {
    let text: &Arc<Text> = theory.text.as_ref().ok_or("the theory has no `param`")?;
    let options: Options<'_> = text.options_at(parameter, size, &claim.name);
    let mut theory: Theory = elaborate(&text.loaded, &text.sources, text.reading, &options)
        .map_err(|bad| text.first_error(&bad))?;
    theory.text = Some(Arc::new(text.with_settings(options.settings)));
    let same = theory.claims.iter().find(|other| other.is_default == claim.is_default);
    Ok(Resized { claim: same.map(|claim| Claim { sizes: None, ..claim.clone() }), theory })
}

/// Lowers a claim for every value of one of the theory's `parameters`, with so many slots in each channel.
pub fn read_for_every_size(
    theory: &Theory,
    claim: &Claim,
    parameter: &str,
    slots: usize,
) -> Result<Lifted, Obstacle> {
    let unreadable = || Obstacle(format!("it cannot be read at every value of `{parameter}`"));
    let text: &Text = theory.text.as_ref().ok_or_else(unreadable)?;
    let size: i64 = theory.parameters.iter().find(|it| it.name == parameter).map_or(0, |it| it.value);
    let mut errors = Errors::default();
    let options: Options<'_> = text.options_at(parameter, size.clamp(2, SIZE_OF_TYPED_THEORY), &claim.name);
    let typed: Option<TypedTheory> =
        resolve(&text.loaded, &text.sources, text.reading, &options, &mut errors).theory;
    let request = Request { claim: &claim.name, is_default: claim.is_default, parameter, slots };
    lift(&typed.filter(|_| errors.is_empty()).ok_or_else(unreadable)?, &text.sources, request)
}

fn elaborate_and_keep(
    loaded: Loaded,
    sources: &Sources,
    reading: Reading,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    let mut theory: Theory = elaborate(&loaded, sources, reading, options)?;
    let has_param = |name: &str| theory.parameters.iter().any(|param| param.name == name);
    if let Some(sizes) = options.sizes.as_ref().filter(|sizes| has_param(&sizes.parameter)) {
        theory.claims.iter_mut().for_each(|claim| _ = claim.sizes.get_or_insert_with(|| sizes.clone()));
    }
    if !theory.parameters.is_empty() {
        theory.text = Some(Arc::new(Text::new(loaded, sources, reading, options)));
    }
    Ok(theory)
}

fn elaborate(
    loaded: &Loaded,
    sources: &Sources,
    reading: Reading,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    let mut errors = Errors::default();
    loaded.errors.iter().for_each(|error| errors.add(error.clone()));
    if !loaded.lost_names {
        let Resolved { theory, session, keeps_notation } =
            resolve(loaded, sources, reading, options, &mut errors);
        let purpose: Purpose = match reading {
            Reading::File | Reading::Session => Purpose::Check { main: loaded.main },
            Reading::Theorem(_) => Purpose::Prove,
            Reading::Target(_) => Purpose::Reach,
        };
        let options = Options { keeps_notation, ..options.clone() };
        if let Some(theory) =
            theory.and_then(|typed| lower(&with_strangers(typed), sources, purpose, &options, &mut errors))
            && errors.is_empty()
        {
            return Ok(Theory { session, ..theory });
        }
    }
    Err(BadInput::Errors(errors.into_sorted()))
}
