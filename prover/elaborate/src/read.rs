//! The ways to read a theory. Each runs the same passes: load, resolve, lower.

use std::sync::Arc;

use anml_syntax::{FileId, Sources};

use crate::fault::Errors;
use crate::input::{BadInput, Options, Origin, Reading};
use crate::load::{Loaded, Loader};
use crate::lower::{Purpose, compare, lower, lower_sample};
use crate::parametric::{Census, Lifted, Obstacle, Request, lift};
use crate::reduction::locality::Locality;
use crate::reduction::{Subject, reduce};
use crate::resolve::{Resolved, resolve};
use crate::sample::{Findings, Sample};
use crate::sizes::Param;
use crate::text::Text;
use crate::theory::{Claim, Comparison, Goal, Theory};
use crate::typed::declarations::{Definition, TypedTheory};
use crate::typed::general::with_strangers;

/// The typed theory is the same at every size but for its agents, so a small one will do.
const SIZE_OF_TYPED_THEORY: i64 = 20;
/// A schema about messages has instances for each pair of members, which from this size on take long to list.
const LARGE_GROUP: i64 = 24;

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
        .ok_or_else(|| errors.into_bad_input())
}

/// A theory that has been read again for one claim, with another value of a `param`.
#[derive(Debug)]
pub struct Resized {
    pub theory: Theory,
    /// It is about that value alone. A default claim about an agent is missing where the agent is.
    pub claim: Option<Claim>,
}

/// Why a theory could not be read again.
#[derive(Debug, Default)]
pub struct Unread {
    /// Its first error, as one line.
    pub message: String,
    /// Time or memory ran out, so the text may be right.
    pub is_exhaustion: bool,
}

impl Unread {
    fn because(message: &str) -> Self {
        Self { message: message.to_owned(), is_exhaustion: false }
    }
}

/// Reads the text of `theory` again, with `size` for one of its `parameters`.
pub fn read_at_size(theory: &Theory, claim: &Claim, parameter: &str, size: i64) -> Result<Resized, Unread> {
    let text: &Text = theory.text.as_ref().ok_or_else(|| Unread::because("the theory has no `param`"))?;
    resized(text, claim, parameter, size)
}

fn resized(text: &Text, claim: &Claim, parameter: &str, size: i64) -> Result<Resized, Unread> {
    let unread = |bad: BadInput| Unread {
        message: text.first_error(&bad),
        is_exhaustion: matches!(bad, BadInput::Exhausted(_)),
    };
    let options: Options<'_> = text.options_at(parameter, size, &claim.name);
    let mut theory: Theory = elaborate(text, &options, false).map_err(unread)?;
    theory.text = Some(Arc::new(text.with_settings(options.settings)));
    let same =
        theory.claims.iter().find(|other| other.is_default == claim.is_default || text.reduction.is_some());
    // A reduced theory has no meanings to answer a question that is left, and a quantifier may hide one at other sizes.
    let is_about_states = |it: &Claim| matches!(it.goal, Goal::Reachable(_)) && !it.is_about_meanings;
    if text.reduction.is_some() && !same.is_some_and(is_about_states) {
        return Err(Unread::because(
            "the claim asks about meanings in a way that a few members do not settle",
        ));
    }
    Ok(Resized { claim: same.map(|claim| Claim { sizes: None, ..claim.clone() }), theory })
}

/// Lowers a claim for every value of one of the theory's `parameters`, with so many slots in each channel.
pub fn read_for_every_size(
    theory: &Theory,
    claim: &Claim,
    parameter: &str,
    slots: usize,
) -> Result<Lifted, Obstacle> {
    let text: &Text = theory.text.as_ref().ok_or_else(|| unreadable(parameter))?;
    let typed: TypedTheory =
        typed_at(text, &claim.name, parameter, typical_size(&theory.parameters, parameter))?;
    lift(
        &typed,
        &text.sources,
        Request { claim: &claim.name, is_default: claim.is_default, parameter, slots },
    )
}

/// Reads what the theory says of a few members of the group that grows with `parameter`. They are as many as its laws need,
/// and at least `members`. Without a claim, the only questions are about `coherent`.
pub fn read_sample(
    theory: &Theory,
    claim: Option<&Claim>,
    parameter: &str,
    members: usize,
) -> Result<Sample, Obstacle> {
    let text: &Text = theory.text.as_ref().ok_or_else(|| unreadable(parameter))?;
    let coherent = Claim::coherent();
    let &Claim { ref name, is_default, .. } = claim.unwrap_or(&coherent);
    if is_default && *name != coherent.name {
        return Err(Obstacle("the claim is not about what states mean".to_owned()));
    }
    let subject = Subject { claim: name.to_owned(), is_default, parameter: parameter.to_owned() };
    sample_of(text, subject, typical_size(&theory.parameters, parameter), members)
}

fn sample_of(text: &Text, subject: Subject, typical_size: i64, members: usize) -> Result<Sample, Obstacle> {
    let Subject { claim, parameter, .. } = &subject;
    let typical: TypedTheory = typed_at(text, claim, parameter, typical_size)?;
    let census: Census<'_> = Census::of(&typical, &text.sources, parameter)?;
    let surplus: i64 = census.surplus;
    let size: i64 = members.max(Locality::new(&typical, census).count_stand_ins()?) as i64 - surplus;
    let (typed, options) = (typed_at(text, claim, parameter, size)?, text.options_at(parameter, size, claim));
    lower_sample(typed, text, subject, &options)
}

/// Reads a theory that has no laws and no meanings, with the claim that `findings` make of the one in their sample.
pub fn read_reduced(
    theory: &Theory,
    claim: &Claim,
    findings: &Findings<'_>,
    size: i64,
) -> Result<Resized, Obstacle> {
    let parameter: &str = findings.sample.parameter();
    let text: &Text =
        theory.text.as_ref().filter(|_| size >= findings.sample.size).ok_or_else(|| unreadable(parameter))?;
    resized(&text.with_reduction(findings.reduction.clone()), claim, parameter, size)
        .map_err(|it| Obstacle(it.message))
}

fn unreadable(parameter: &str) -> Obstacle {
    Obstacle(format!("it cannot be read at every value of `{parameter}`"))
}

fn typical_size(parameters: &[Param], parameter: &str) -> i64 {
    parameters.iter().find(|it| it.name == parameter).map_or(0, |it| it.value).clamp(2, SIZE_OF_TYPED_THEORY)
}

fn typed_at(text: &Text, claim: &str, parameter: &str, size: i64) -> Result<TypedTheory, Obstacle> {
    let (options, mut errors) = (text.options_at(parameter, size, claim), Errors::default());
    let typed: Option<TypedTheory> =
        resolve(&text.loaded, &text.sources, text.reading, &options, &mut errors).theory;
    reduced(text, typed.filter(|_| errors.is_empty()).ok_or_else(|| unreadable(parameter))?)
}

fn reduced(text: &Text, typed: TypedTheory) -> Result<TypedTheory, Obstacle> {
    match &text.reduction {
        Some(reduction) => reduce(typed, &text.sources, reduction),
        None => Ok(typed),
    }
}

/// Tells whether a group is so large that its schemas are better left to a sample, and whether there is one.
fn has_sample(text: &Text, typed: &TypedTheory) -> bool {
    let has_one = |definition: &Definition| {
        let Definition::Param { constant, name, .. } = definition else { return false };
        let subject = Subject { claim: String::new(), is_default: true, parameter: name.to_string() };
        typed.symbols[*constant].value.members()[0].code() >= LARGE_GROUP
            && sample_of(text, subject, SIZE_OF_TYPED_THEORY, 0).is_ok()
    };
    !typed.schemas.is_empty() && typed.definitions.iter().any(has_one)
}

fn elaborate_and_keep(
    loaded: Loaded,
    sources: &Sources,
    reading: Reading,
    options: &Options<'_>,
) -> Result<Theory, BadInput> {
    let text = Text::new(loaded, sources, reading, options);
    let mut theory: Theory = elaborate(&text, options, options.may_sample)?;
    let has_param = |name: &str| theory.parameters.iter().any(|param| param.name == name);
    if let Some(sizes) = options.sizes.as_ref().filter(|sizes| has_param(&sizes.parameter)) {
        theory.claims.iter_mut().for_each(|claim| _ = claim.sizes.get_or_insert_with(|| sizes.clone()));
    }
    theory.text = (!theory.parameters.is_empty()).then(|| Arc::new(text));
    Ok(theory)
}

fn elaborate(text: &Text, options: &Options<'_>, may_sample: bool) -> Result<Theory, BadInput> {
    let (Text { loaded, sources, reading, .. }, mut errors) = (text, Errors::default());
    loaded.errors.iter().for_each(|error| errors.add(error.clone()));
    if !loaded.lost_names {
        let Resolved { theory, session, keeps_notation } =
            resolve(loaded, sources, *reading, options, &mut errors);
        let purpose: Purpose = match reading {
            Reading::File | Reading::Session => Purpose::Check { main: loaded.main },
            Reading::Theorem(_) => Purpose::Prove,
            Reading::Target(_) => Purpose::Reach,
        };
        let options = Options { keeps_notation, ..options.clone() };
        let unreadable = |Obstacle(message)| BadInput::Unreadable { message, help: String::new() };
        if let Some(typed) = theory.map(|typed| reduced(text, typed)).transpose().map_err(unreadable)? {
            let has_sample: bool = may_sample && has_sample(text, &typed);
            if let Some(theory) =
                lower(&with_strangers(typed), sources, purpose, has_sample, &options, &mut errors)
                && errors.is_empty()
            {
                return Ok(Theory { session, ..theory });
            }
        }
    }
    Err(errors.into_bad_input())
}
