//! The values that a declared variable may hold, and the one that it starts with.

use super::declarations::DeclaredVariable;
use super::evaluate::{Environment, value};
use super::expressions::{DataForm, DataId, Formula, Operand, Shape};
use super::symbols::{Family, Range};
use super::value::{Member, Members, Value, contains};
use crate::fault::{Elaborated, fail};

/// The instances of a variable, which are spelt with `name`.
pub(crate) fn family<'a>(
    environment: &mut impl Environment<'a>,
    written: &DeclaredVariable,
    name: Box<str>,
) -> Elaborated<Family> {
    let domains = written.domains.iter().map(|&set| value(environment, set).map(|set| set.members()));
    let domains: Vec<Members> = domains.collect::<Elaborated<_>>()?;
    let is_single =
        written.domains.iter().all(|&set| environment.expressions()[set].node.sort.shape == Shape::One);
    let range: Option<Range> = Some(range(environment, written)?);
    Ok(Family { name, is_state: false, domains, is_single, is_in_use: false, range })
}

fn range<'a>(environment: &mut impl Environment<'a>, written: &DeclaredVariable) -> Elaborated<Range> {
    let (DeclaredVariable { name, span, .. }, expressions) = (written, environment.expressions());
    let is_start_given: bool = written.start.is_some();
    let Some(set) = written.range else {
        let is_true: bool = match written.start {
            None => false,
            Some(Operand::Formula(id)) if let Formula::Truth(value) = expressions[id].node => value,
            Some(_) => {
                let message = format!("`{name}` has no range, so it starts as `true` or `false`");
                return fail(*span, message, format!("for another value, write `var {name} in … = …`"));
            }
        };
        return Ok(Range { members: None, start: Member::Number(is_true.into()), is_start_given });
    };
    let members: Members = value(environment, set)?.members();
    let start: Member = match (written.start, members.first()) {
        (_, None) => {
            return fail(*span, format!("`{name}` has an empty range"), "give it a value to start with");
        }
        (None, Some(Member::Word(_))) => first_written(environment, set, &members)?.unwrap_or(members[0]),
        (None, Some(&least)) => least,
        (Some(Operand::Data(id)), _)
            if let Value::One(start) = value(environment, id)?
                && contains(&members, &start) =>
        {
            start
        }
        (Some(_), _) => {
            let message = format!("`{name}` starts with a value that is not in its range");
            return fail(*span, message, "start it with one of those, or widen the range");
        }
    };
    Ok(Range { members: Some(members), start, is_start_given })
}

/// Words have no order but that in which they are written.
fn first_written<'a>(
    environment: &mut impl Environment<'a>,
    mut set: DataId,
    members: &[Member],
) -> Elaborated<Option<Member>> {
    while let DataForm::Union(parts) = &environment.expressions()[set].node.form
        && let Some(&first) = parts.first()
    {
        set = first;
    }
    Ok(value(environment, set)?.members().iter().copied().find(|member| contains(members, member)))
}
