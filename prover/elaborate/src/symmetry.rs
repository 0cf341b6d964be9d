//! Which agents a protocol's text treats alike. This serves to read logs, and no verdict depends on it.

use anml_kernel::deep;
use rustc_hash::FxHashMap;

use crate::meter::Meter;
use crate::statechart::{Symmetry, UniformGroup};
use crate::typed::declarations::{Closed, Definition, ProtocolPart, Setting, TypedTheory};
use crate::typed::evaluate::{NothingBound, value};
use crate::typed::expressions::{DataForm, DataId, Element, Expressions};
use crate::typed::parts::Part;
use crate::typed::symbols::{ConstantId, Family};
use crate::typed::value::{AgentId, Member};

pub(crate) fn symmetry(theory: &TypedTheory) -> Symmetry {
    let mut roots: Vec<Part> = theory.rule_parts();
    for part in theory.protocol.iter().flat_map(|protocol| &protocol.parts) {
        if let ProtocolPart::Silent(moves) = *part {
            roots.push(Part::Program(moves));
        }
    }
    for setting in &theory.settings {
        if let Setting::Initially(first) = *setting {
            roots.push(Part::Formula(first));
        }
    }
    if let Closed::Defined(closed) = theory.closed {
        roots.push(Part::Formula(closed));
    }
    for line in &theory.network {
        roots.extend([line.capacity, line.from, line.to].into_iter().flatten().map(Part::Data));
    }
    for line in &theory.drops {
        roots.extend([Part::Data(line.agents)].into_iter().chain(line.guard.map(Part::Formula)));
        roots.extend(line.messages.iter().copied().map(Part::Event));
    }
    Symmetry { classes: classes(theory, roots.clone()), uniform: uniform_group(theory, roots) }
}

fn is_of_protocol(family: &Family) -> bool {
    family.is_in_use && (family.is_state || family.range.is_some())
}

/// Two agents are in one class if each set that the text names has both or neither.
fn classes(theory: &TypedTheory, roots: Vec<Part>) -> Vec<usize> {
    let TypedTheory { symbols, expressions, .. } = theory;
    let mut classes: Vec<usize> = vec![0; symbols.agents.len()];
    let mut count: usize = 1;
    let mut split = |members: &[Member]| {
        let mut renamed: FxHashMap<usize, usize> = FxHashMap::default();
        for member in members {
            let Member::Agent(AgentId(agent)) = *member else { continue };
            let fresh: usize = count + renamed.len();
            classes[agent] = *renamed.entry(classes[agent]).or_insert(fresh);
        }
        count += renamed.len();
    };
    let is_fixed = |part: Part| matches!(part, Part::Data(id) if is_fixed(expressions, id));
    let mut constants = NothingBound { symbols, expressions, meter: &mut Meter::up_to(u64::MAX) };
    for part in expressions.all_parts(roots, |part| !is_fixed(part)) {
        let Part::Data(id) = part else { continue };
        match expressions[id].node.form {
            _ if expressions[id].node.sort.element == Element::Number => {}
            _ if is_fixed(part) => value(&mut constants, id).into_iter().for_each(|it| split(&it.members())),
            DataForm::Numbered(stem, _) => {
                expressions.stems[stem.0].agents.values().for_each(|&agent| split(&[Member::Agent(agent)]));
            }
            _ => {}
        }
    }
    for family in symbols.families.iter().filter(|family| is_of_protocol(family)) {
        family.domains.iter().for_each(|domain| split(domain));
        for range in family.range.iter() {
            split(range.members.as_deref().unwrap_or_default());
            split(&[range.start]);
        }
    }
    symbols.agents_in_use().map(|agent| classes[agent.0]).collect()
}

/// It has a value wherever it stands.
fn is_fixed(expressions: &Expressions, data: DataId) -> bool {
    let is_open = |part: Part| match part {
        Part::Data(id) => matches!(expressions[id].node.form, DataForm::Bound(_) | DataForm::Variable(_)),
        _ => true,
    };
    expressions[data].node.is_constant
        && !expressions.all_parts(vec![Part::Data(data)], |_| true).into_iter().any(is_open)
}

fn uniform_group(theory: &TypedTheory, mut roots: Vec<Part>) -> Option<UniformGroup> {
    let TypedTheory { symbols, expressions, .. } = theory;
    let mut groups = theory.definitions.iter().filter_map(|definition| growing_group(theory, definition));
    let (group, parameter, uniform): (ConstantId, ConstantId, UniformGroup) = groups.next()?;
    let members = symbols[group].value.members();
    let has_member = |set: &[Member]| members.first().is_some_and(|first| set.contains(first));
    let is_local = |family: &Family| {
        family.domains.iter().filter(|domain| has_member(domain)).count() <= 1
            && !family.range.iter().flat_map(|range| &range.members).any(|range| has_member(range))
    };
    if theory.has_network || !symbols.families.iter().filter(|it| is_of_protocol(it)).all(is_local) {
        return None;
    }
    let cutoff: usize =
        2 + roots.iter().map(|&root| nesting(expressions, root, &mut FxHashMap::default())).max()?;
    // Any definition may be read by a rule, so none may depend on the parameter.
    for definition in &theory.definitions {
        match *definition {
            Definition::Param { default, .. } => roots.extend(default.map(Part::Data)),
            Definition::Group { constant, members } => {
                roots.extend((constant != group).then_some(Part::Data(members)))
            }
            Definition::Family { family, ref domains, range, start } if is_of_protocol(&symbols[family]) => {
                roots.extend(
                    domains.iter().copied().chain(range).map(Part::Data).chain(start.map(Part::from)),
                );
            }
            Definition::Family { .. } => {}
        }
    }
    let is_uniform = |part: Part| match part {
        Part::Data(id) => match expressions[id].node.form {
            DataForm::Constant(constant) => constant != parameter,
            DataForm::Agent(agent) => !members.contains(&Member::Agent(agent)),
            DataForm::Numbered(stem, _) => *expressions.stems[stem.0].name != uniform.stem,
            DataForm::Size(_) | DataForm::Count(_) => false,
            _ => true,
        },
        _ => expressions.binders(part).iter().all(|binder| !binder.over_subsets),
    };
    let is_uniform: bool = expressions.all_parts(roots, |_| true).into_iter().all(is_uniform);
    is_uniform.then_some(UniformGroup { cutoff, ..uniform })
}

/// Returns the group and its parameter, if the definition has the form `G = c[1..n]`.
fn growing_group(
    theory: &TypedTheory,
    definition: &Definition,
) -> Option<(ConstantId, ConstantId, UniformGroup)> {
    let form = |id: DataId| &theory.expressions[id].node.form;
    let Definition::Group { constant, members } = *definition else { return None };
    let DataForm::Numbered(stem, numbers) = *form(members) else { return None };
    let DataForm::Range(first, last) = *form(numbers) else { return None };
    let (&DataForm::Number(first), &DataForm::Constant(last)) = (form(first), form(last)) else {
        return None;
    };
    let (parameter, stem) = (&theory.symbols[last].name, &theory.expressions.stems[stem.0].name);
    let uniform = UniformGroup { parameter: parameter.to_string(), stem: stem.to_string(), first, cutoff: 0 };
    theory.symbols[constant].is_in_use.then_some((constant, last, uniform))
}

/// Counts the names of agents that are bound at once. A bare family or a `one-of` tells apart two members more.
fn nesting(expressions: &Expressions, part: Part, known: &mut FxHashMap<Part, usize>) -> usize {
    if let Some(&depth) = known.get(&part) {
        return depth;
    }
    let binders = expressions.binders(part).iter();
    let of_agents = binders.filter(|binder| expressions[binder.domain].node.sort.element != Element::Number);
    let inner = expressions.operands(part).into_iter().map(|it| deep(|| nesting(expressions, it, known)));
    let depth: usize = inner.max().unwrap_or(0) + of_agents.map(|binder| binder.names.len()).sum::<usize>();
    *known.entry(part).or_insert(depth)
}
