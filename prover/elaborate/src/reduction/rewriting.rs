//! Writes a claim anew, with a formula about states at each site, and drops the laws and the meanings.

use std::collections::BTreeSet;

use anml_kernel::deep;
use anml_syntax::Sources;
use anml_syntax::tree::Comparison;

use super::locality::{Checked, Locality};
use super::pieces::{PieceOfMeaning, binder, count_variables};
use super::sites::{Ask, Deed, Outline, Site};
use super::survey::{Survey, survey};
use super::writer::Writer;
use super::{Coverage, Instance, Place, Reduction, Strength};
use crate::parametric::Census;
use crate::typed::declarations::{Claim, ProtocolPart, TypedTheory};
use crate::typed::expressions::{
    AboutRuns, Binder, DataForm, DataId, DataSort, Formula, FormulaId, Junction,
};
use crate::typed::symbols::Symbols;
use crate::typed::value::AgentId;

pub(crate) fn reduce(
    mut theory: TypedTheory,
    sources: &Sources,
    reduction: &Reduction,
) -> Checked<TypedTheory> {
    let subject = &reduction.subject;
    let census: Census<'_> = Census::of(&theory, sources, &subject.parameter)?;
    let group: DataId = census.group;
    let others: Vec<AgentId> =
        theory.symbols.agents_in_use().filter(|it| !census.members.contains(it)).collect();
    let survey: Survey = survey(&mut Locality::new(&theory, census), subject)?;
    let written: Option<Claim> = survey.claim.map(|position| theory.claims.swap_remove(position));
    let span = written.as_ref().map_or(survey.sites[0].span, |claim| theory.expressions[claim.body].span);
    let writer = Writer { expressions: &mut theory.expressions, span };
    let body: FormulaId = Rewriter {
        writer,
        symbols: &theory.symbols,
        reduction,
        survey: &survey,
        group,
        others: &others,
        needs_roles: false,
    }
    .claim();
    let claim = Claim {
        name: subject.claim.clone(),
        has_label: true,
        is_theorem: written.as_ref().is_none_or(|claim| claim.is_theorem),
        parameters: Vec::new(),
        strangers: Vec::new(),
        heading: String::new(),
        sizes: None,
        body,
        without: BTreeSet::new(),
        warnings: Vec::new(),
        names_coherence: false,
        is_selected: true,
        // Its invariants and ranks may serve the new claim too.
        script: written.and_then(|claim| claim.script).filter(|_| reduction.strength == Strength::Stronger),
    };
    (theory.claims, theory.axioms, theory.schemas) = (vec![claim], Vec::new(), Vec::new());
    theory
        .protocol
        .iter_mut()
        .for_each(|it| it.parts.retain(|part| !matches!(part, ProtocolPart::Meaning(_))));
    Ok(theory)
}

struct Rewriter<'a> {
    writer: Writer<'a>,
    symbols: &'a Symbols,
    reduction: &'a Reduction,
    survey: &'a Survey,
    group: DataId,
    /// The agents that are no members.
    others: &'a [AgentId],
    /// A site about the state at hand relies on the crowds to have a role for each member.
    needs_roles: bool,
}

impl Rewriter<'_> {
    /// With a crowd, the stronger claim says `coherent` too.
    fn claim(&mut self) -> FormulaId {
        // It stays a claim about the runs, even if no state is left in it.
        let either: [FormulaId; 2] =
            [self.writer.all([]), self.writer.formula(Formula::Runs(AboutRuns::Start))];
        let mut parts: Vec<FormulaId> = vec![self.in_state(&self.survey.outline, 0), self.writer.any(either)];
        if self.reduction.strength == Strength::Stronger && !self.reduction.coverages.is_empty() {
            parts.push(self.site(0));
        }
        self.writer.all(parts)
    }

    /// Writes a part that is about one state. Where a crowd lacks a role, the weaker part says nothing.
    fn in_state(&mut self, outline: &Outline, depth: usize) -> FormulaId {
        let outer: bool = std::mem::take(&mut self.needs_roles);
        let formula: FormulaId = self.outline(outline, depth);
        if !std::mem::replace(&mut self.needs_roles, outer) {
            return formula;
        }
        let each: Vec<FormulaId> =
            self.reduction.coverages.iter().map(|it| self.is_covered(it, depth)).collect();
        let all: FormulaId = self.writer.all(each);
        self.writer.given(all, formula)
    }

    fn outline(&mut self, outline: &Outline, depth: usize) -> FormulaId {
        deep(|| match *outline {
            Outline::Plain(formula) => formula,
            Outline::Site(position) => self.site(position),
            Outline::All(ref parts) => {
                let parts: Vec<FormulaId> = parts.iter().map(|part| self.outline(part, depth)).collect();
                self.writer.all(parts)
            }
            Outline::ForAll(ref binders, ref body) => {
                let body: FormulaId = self.outline(body, depth + count_variables(binders));
                self.writer.quantified(Junction::All, binders, body)
            }
            Outline::If(premise, ref conclusion) => {
                let conclusion: FormulaId = self.outline(conclusion, depth);
                self.writer.formula(Formula::Implies(premise, conclusion))
            }
            Outline::Later(original, ref body) => {
                let body: FormulaId = self.in_state(body, depth);
                let node: Formula = match self.writer.expressions[original].node {
                    Formula::Box(program, _) => Formula::Box(program, body),
                    Formula::Diamond(program, _) => Formula::Diamond(program, body),
                    Formula::Runs(AboutRuns::Always(_)) => Formula::Runs(AboutRuns::Always(body)),
                    _ => Formula::Runs(AboutRuns::Eventually(body)),
                };
                self.writer.formula(node)
            }
        })
    }

    fn site(&mut self, position: usize) -> FormulaId {
        let Site { outer, ask, .. } = &self.survey.sites[position];
        let depth: usize = count_variables(outer);
        let receivers = |deed: &Deed| Vec::from_iter(deed.receivers.map(binder));
        let (binders, body): (Vec<Binder>, FormulaId) = match (ask, self.reduction.strength) {
            (Ask::Coherent(_), Strength::Stronger) => {
                let each: Vec<FormulaId> =
                    self.reduction.coverages.iter().map(|it| self.is_covered(it, 0)).collect();
                return self.writer.any(each);
            }
            (Ask::Coherent(pair), Strength::Weaker) => {
                let clash: FormulaId = self.some_question(position, Self::is_implied);
                (pair.to_vec(), self.writer.not(clash))
            }
            (Ask::Follows(piece), _) => (piece.binders.clone(), self.follows(position)),
            (Ask::Feasible(deeds), _) => (deeds.iter().flat_map(receivers).collect(), self.follows(position)),
            (Ask::Justified { .. }, Strength::Weaker) => return self.writer.all([]),
            (Ask::Justified { deed, meaning, entered }, Strength::Stronger) => {
                let meaning: &PieceOfMeaning = &self.survey.meanings[*meaning];
                let mut implied: FormulaId = self.follows(position);
                if let Some(receivers) = deed.receivers {
                    // What is meant of a member is asked of the message to that member, lest each pair be expanded.
                    let member: Option<DataId> =
                        meaning.member.map(|level| self.writer.variable(depth + level));
                    let tried: DataId = member.map_or(receivers, |member| self.writer.set_of(member));
                    let receiver: DataId =
                        self.writer.variable(depth + count_variables(&meaning.piece.binders));
                    let both: [FormulaId; 2] = [self.writer.is_among(receiver, receivers), implied];
                    let both: FormulaId = self.writer.all(both);
                    implied = self.writer.quantified(Junction::Any, &[binder(tried)], both);
                }
                let (binders, is_entered) = self.entering(meaning, entered, depth);
                (binders, self.writer.given(is_entered, implied))
            }
        };
        self.writer.quantified(Junction::All, &binders, body)
    }

    /// Returns the binders of a meaning as they read under so many variables, and that its state is one that is entered.
    fn entering(
        &mut self,
        meaning: &PieceOfMeaning,
        entered: &[DataId],
        depth: usize,
    ) -> (Vec<Binder>, FormulaId) {
        let count: usize = count_variables(&meaning.piece.binders);
        let variables: Vec<DataId> =
            (depth..depth + count).map(|level| self.writer.variable(level)).collect();
        let moved =
            |it: &Binder| Binder { domain: self.writer.with_values(it.domain, &variables), ..it.clone() };
        let mut binders: Vec<Binder> = meaning.piece.binders.iter().map(moved).collect();
        let state: FormulaId = self.state(meaning, &variables);
        let Formula::Atom(_, arguments) = self.writer.expressions[state].node.clone() else {
            unreachable!("it is a state")
        };
        // A variable of the state has a binder of its own, and need take no value but those that are entered.
        for (argument, &among) in arguments.iter().zip(entered) {
            if let Some(at) = variables.iter().position(|variable| variable == argument) {
                binders[at].domain = self.writer.set_of(among);
            }
        }
        let each: Vec<FormulaId> =
            arguments.iter().zip(entered).map(|(&it, &among)| self.writer.is_among(it, among)).collect();
        (binders, self.writer.all(each))
    }

    fn state(&mut self, meaning: &PieceOfMeaning, values: &[DataId]) -> FormulaId {
        let Formula::Atom(family, arguments) = self.writer.expressions[meaning.state].node.clone() else {
            unreachable!("any other state with a meaning is an obstacle")
        };
        let arguments = arguments.iter().map(|&argument| self.writer.with_values(argument, values)).collect();
        self.writer.formula(Formula::Atom(family, arguments))
    }

    /// Values that no question has are not known to be implied, nor to be denied.
    fn follows(&mut self, site: usize) -> FormulaId {
        if self.reduction.strength == Strength::Stronger {
            return self.some_question(site, Self::is_implied);
        }
        let denied: FormulaId = self.some_question(site, Self::is_denied);
        self.writer.not(denied)
    }

    /// Says that the variables are as in some question of the site, of which `answer` holds. That is given the question's
    /// position, and the variable for each stand-in.
    fn some_question(
        &mut self,
        site: usize,
        answer: fn(&mut Self, usize, &[DataId]) -> FormulaId,
    ) -> FormulaId {
        let mut cases: Vec<FormulaId> = Vec::new();
        for (at, question) in self.reduction.questions.iter().enumerate().filter(|(_, it)| it.source == site)
        {
            let (mut members, mut conditions): (Vec<DataId>, Vec<FormulaId>) = Default::default();
            for (level, place) in question.values.iter().enumerate() {
                let variable: DataId = self.writer.variable(level);
                if *place == Place::StandIn(members.len()) {
                    let differs = |&other: &DataId| Formula::Compare(Comparison::Unequal, variable, other);
                    conditions.extend(members.iter().map(differs).map(|node| self.writer.formula(node)));
                    conditions.push(self.is_member(variable));
                    members.push(variable);
                } else {
                    let value: DataId = self.value(place, &members);
                    conditions.push(self.writer.formula(Formula::Compare(
                        Comparison::Equal,
                        variable,
                        value,
                    )));
                }
            }
            conditions.push(answer(self, at, &members));
            cases.push(self.writer.all(conditions));
        }
        self.writer.any(cases)
    }

    /// Any other agent is one of a few, which are quicker to list.
    fn is_member(&mut self, agent: DataId) -> FormulaId {
        let differs = |&other: &AgentId| {
            let other: DataId = self.writer.data(DataForm::Agent(other), DataSort::AGENT);
            self.writer.formula(Formula::Compare(Comparison::Unequal, agent, other))
        };
        let each: Vec<FormulaId> = self.others.iter().map(differs).collect();
        self.writer.all(each)
    }

    fn value(&mut self, place: &Place, members: &[DataId]) -> DataId {
        let form: DataForm = match *place {
            Place::StandIn(number) => return members[number],
            Place::Agent(ref name) => {
                let agent = self.others.iter().copied().find(|&agent| self.symbols[agent].name == *name);
                DataForm::Agent(agent.expect("the agents but the members are the same at every size"))
            }
            Place::Number(number) => DataForm::Number(number),
            Place::Word(word) => DataForm::Word(word),
        };
        self.writer.data(form, DataSort::UNKNOWN)
    }

    fn is_in_force(&mut self, meaning: usize, members: &[DataId]) -> FormulaId {
        let Instance { source, values } = &self.reduction.meanings[meaning];
        let values: Vec<DataId> = values.iter().map(|place| self.value(place, members)).collect();
        self.state(&self.survey.meanings[*source], &values)
    }

    fn is_implied(&mut self, question: usize, members: &[DataId]) -> FormulaId {
        let mut ways: Vec<FormulaId> = Vec::new();
        for implication in self.reduction.implications.iter().filter(|it| it.question == question) {
            let each: Vec<FormulaId> =
                implication.meanings.iter().map(|&it| self.is_in_force(it, members)).collect();
            ways.push(self.writer.all(each));
        }
        self.writer.any(ways)
    }

    fn is_denied(&mut self, question: usize, members: &[DataId]) -> FormulaId {
        let mut ways: Vec<FormulaId> = Vec::new();
        for coverage in &self.reduction.coverages {
            for denial in coverage.denials.iter().filter(|it| it.question == question) {
                let fits = |(&role, &member): (&usize, &DataId)| {
                    self.none_in_force(&coverage.failing_in_role[role], &[member])
                };
                let each: Vec<FormulaId> = denial.roles.iter().zip(members).map(fits).collect();
                ways.push(self.writer.all(each));
            }
        }
        self.needs_roles |= !ways.is_empty();
        self.writer.any(ways)
    }

    fn none_in_force(&mut self, meanings: &[usize], members: &[DataId]) -> FormulaId {
        let each: Vec<FormulaId> =
            meanings.iter().map(|&meaning| self.is_in_force(meaning, members)).collect();
        let some: FormulaId = self.writer.any(each);
        self.writer.not(some)
    }

    /// Says that the members can be given roles in which all the meanings in force hold.
    fn is_covered(&mut self, coverage: &Coverage, depth: usize) -> FormulaId {
        let member: DataId = self.writer.variable(depth);
        let fits: Vec<FormulaId> =
            coverage.failing_in_role.iter().map(|it| self.none_in_force(it, &[member])).collect();
        let fits: FormulaId = self.writer.any(fits);
        let both: [FormulaId; 2] = [
            self.none_in_force(&coverage.failing, &[]),
            self.writer.quantified(Junction::All, &[binder(self.group)], fits),
        ];
        self.writer.all(both)
    }
}
