//! Tells the kernel the FP and the RE of each act, so that it can put them in where an action was open.

use anml_kernel::{Argument, ClauseKey, ClauseRow, Clauses, Condition, Program, Symbol};
use anml_syntax::Span;

use super::cases::{Case, Expansion, Openness};
use crate::fault::{Elaborated, optional};
use crate::ground::grounder::Grounder;
use crate::ground::parties::Parties;
use crate::typed::expressions::Role;
use crate::typed::symbols::ActId;

pub(super) fn table(grounder: &mut Grounder<'_>, parties: &Parties, span: Span) -> Elaborated<Clauses> {
    let mut clauses = Clauses::default();
    for action in grounder.theory.symbols.actions.iter().filter(|action| action.act.is_none()) {
        clauses.plain.insert(grounder.terms().symbol(&action.name));
    }
    let mut expansion = Expansion::new(grounder, parties, span, Openness::Schema);
    let acts: Vec<ActId> = expansion.acts();
    let performers: Vec<Symbol> = expansion.parties_in(Role::Sender)?;
    for act in acts {
        for performer in performers.iter().copied().map(Some).chain([None]) {
            // Each starts its placeholders afresh, so that a row does not depend on the other acts.
            let mut expansion = Expansion::new(grounder, parties, span, Openness::Schema);
            for Case { value, .. } in expansion.act_cases(act, performer, true)? {
                let Argument::Program(action) = value else { continue };
                expansion.ground(|grounder| add_rows(grounder, action, span, &mut clauses))?;
            }
        }
    }
    Ok(clauses)
}

/// A clause that cannot be read, as with an atom that the agent lacks, gets no row and so stays opaque.
fn add_rows(
    grounder: &mut Grounder<'_>,
    action: Program,
    span: Span,
    clauses: &mut Clauses,
) -> Elaborated<()> {
    for condition in Condition::BOTH {
        let read =
            grounder.with_findings(|grounder| grounder.in_name(|this| this.clause(action, condition, span)));
        if let Ok(((body, _), _)) = optional(read)?
            && let Some(form) = grounder.terms().as_action(action)
        {
            clauses.rows.insert(ClauseKey::of(condition, form), ClauseRow { action, body });
        }
    }
    Ok(())
}
