//! Lowers a sample: the laws, the meanings and the questions of a claim, in a group that has just the stand-ins.

mod questions;
mod roster;

use anml_kernel::{Formula, Roster, Schema};
use anml_syntax::Sources;

use super::assemble;
use super::claims::Claims;
use super::laws::{Laws, Reach, lower_laws, unsent_message_schemas};
use super::runs::lower_runs;
use crate::fault::{Elaborated, Errors};
use crate::ground::grounder::Grounder;
use crate::input::Options;
use crate::meter::Meter;
use crate::parametric::{Census, Obstacle};
use crate::reduction::locality::Locality;
use crate::reduction::survey::{Survey, survey};
use crate::reduction::{Reduction, Strength, Subject};
use crate::sample::Sample;
use crate::text::Text;
use crate::typed::declarations::{Parameter, Stranger, TypedTheory};
use crate::typed::general::{Strangers, names_in_use};
use crate::typed::symbols::Sort;
use crate::typed::value::AgentId;
use questions::Questioner;

pub(crate) fn lower_sample(
    mut theory: TypedTheory,
    text: &Text,
    subject: Subject,
    options: &Options<'_>,
) -> Result<Sample, Obstacle> {
    let sources: &Sources = &text.sources;
    let unsent = Parameter { name: "(unsent)".into(), sort: Sort::Message };
    let unsent: Stranger =
        Strangers::avoiding(names_in_use(&theory.symbols)).of(&mut theory, &[unsent]).remove(0);
    let census: Census<'_> = Census::of(&theory, sources, &subject.parameter)?;
    let (members, surplus): (Vec<AgentId>, i64) = (census.members.clone(), census.surplus);
    let survey: Survey = survey(&mut Locality::new(&theory, census), &subject)?;
    if members.len() < survey.stand_ins {
        return Err(Obstacle("its group is too small to show all its laws".to_owned()));
    }

    let mut errors = Errors::default();
    let mut grounder = Grounder::new(&theory, sources, Meter::new(options), false);
    let lower = |errors: &mut Errors| -> Option<Sample> {
        lower_runs(&mut grounder, errors);
        let laws: Laws = lower_laws(&mut grounder, &[], Reach::SingleAgents, errors);
        let further: Vec<Schema> = errors.keep(unsent_message_schemas(&mut grounder, &unsent))?;
        let mut questioner = Questioner::new(&mut grounder, &survey, &members);
        let asked: Elaborated<()> = questioner.read_meanings().and_then(|()| questioner.read_questions());
        let Questioner { meanings, questions, instances_of_meanings, instances_of_questions, .. } =
            questioner;
        errors.keep(asked)?;
        let said = meanings.iter().map(|it| it.formula).chain(questions.iter().map(|it| it.conclusion));
        let said: Vec<Formula> = said.collect();
        let roster: Roster =
            errors.keep(roster::roster(&mut grounder, &members, &laws.variants[0], &said))?;
        let lowered = errors.is_empty().then(|| assemble::theory(grounder, Claims::default(), laws))?;
        let reduction = Reduction {
            subject,
            strength: Strength::Stronger,
            meanings: instances_of_meanings,
            questions: instances_of_questions,
            implications: Vec::new(),
            coverages: Vec::new(),
        };
        let (roster, size) = (Roster { further, ..roster }, members.len() as i64 - surplus);
        Some(Sample { theory: errors.keep(lowered)?, roster, size, meanings, questions, reduction })
    };
    lower(&mut errors).ok_or_else(|| Obstacle(text.first_error(&errors.into_bad_input())))
}
