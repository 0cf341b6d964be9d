//! Grounds each piece of a meaning, and each site of a claim, at the stand-ins.

use anml_kernel::{Action, Argument, Formula, Node, Program, ProgramNode};
use anml_syntax::Span;

use crate::fault::{Elaborated, fail, unless_out_of_range};
use crate::ground::grounder::{Binding, Grounder};
use crate::ground::mentions::Mentions;
use crate::print::print_formula;
use crate::reduction::pieces::{Piece, PieceOfMeaning, binder};
use crate::reduction::sites::{Ask, BoxedAction, Deed, Site};
use crate::reduction::survey::Survey;
use crate::reduction::{Instance, Place};
use crate::sample::{SampleMeaning, SampleQuestion};
use crate::typed::expressions::{self as typed, Binder, Clause, DataId};
use crate::typed::value::{AgentId, Member, Value, contains};

pub(super) struct Questioner<'q, 'a> {
    grounder: &'q mut Grounder<'a>,
    survey: &'q Survey,
    members: &'q [AgentId],
    pub(super) meanings: Vec<SampleMeaning>,
    pub(super) instances_of_meanings: Vec<Instance>,
    pub(super) questions: Vec<SampleQuestion>,
    pub(super) instances_of_questions: Vec<Instance>,
}

impl<'q, 'a> Questioner<'q, 'a> {
    pub(super) fn new(grounder: &'q mut Grounder<'a>, survey: &'q Survey, members: &'q [AgentId]) -> Self {
        let (meanings, instances_of_meanings, questions, instances_of_questions) = Default::default();
        Self { grounder, survey, members, meanings, instances_of_meanings, questions, instances_of_questions }
    }

    fn with_values<T>(&mut self, values: &[Member], work: impl FnOnce(&mut Grounder<'a>) -> T) -> T {
        self.grounder.with_bindings(values.iter().map(|&it| Binding::Data(Value::One(it))), work)
    }

    /// Lists the ways to go on from `values` with those of further variables.
    fn extensions(&mut self, values: &[Member], binders: &[Binder]) -> Elaborated<Vec<Vec<Member>>> {
        let value = |binding: &Binding| match binding {
            &Binding::Data(Value::One(member)) => member,
            _ => unreachable!("a binder over subsets is an obstacle"),
        };
        self.with_values(values, |it| {
            it.instances(binders, |it| Ok(it.bindings().iter().map(value).collect()))
        })
    }

    fn place(&self, member: Member) -> Place {
        match member {
            Member::Agent(agent) => match self.members.iter().position(|&it| it == agent) {
                Some(number) => Place::StandIn(number),
                None => Place::Agent(self.grounder.theory.symbols[agent].name.clone()),
            },
            Member::Number(number) => Place::Number(number),
            Member::Word(word) => Place::Word(word),
        }
    }

    fn piece(&mut self, piece: &Piece, values: &[Member]) -> Elaborated<(Formula, Mentions)> {
        let (in_scope, believer): (&[Member], &[Member]) =
            values.split_at(values.len() - usize::from(piece.is_believed));
        self.with_values(in_scope, |grounder| {
            let (body, mentions) = grounder.formula_with_mentions(piece.body)?;
            let Some(&believer) = believer.first() else { return Ok((body, mentions)) };
            let node = Node::Believes(grounder.vocabulary.name_of_one(believer), body);
            let believed: Formula = grounder.terms().formula(node);
            Ok((believed, grounder.mentions_of(believed, grounder.theory.expressions[piece.body].span)))
        })
    }

    pub(super) fn read_meanings(&mut self) -> Elaborated<()> {
        for (source, PieceOfMeaning { state, piece, .. }) in self.survey.meanings.iter().enumerate() {
            for values in self.extensions(&[], &piece.binders)? {
                let (formula, _) = self.piece(piece, &values)?;
                let (state, _) =
                    self.with_values(&values, |grounder| grounder.formula_with_mentions(*state))?;
                let values: Vec<Place> = values.into_iter().map(|it| self.place(it)).collect();
                let member = values
                    .iter()
                    .find_map(|it| if let Place::StandIn(number) = *it { Some(number) } else { None });
                self.meanings.push(SampleMeaning {
                    state: print_formula(self.grounder.terms(), state),
                    formula,
                    member,
                });
                self.instances_of_meanings.push(Instance { source, values });
            }
        }
        Ok(())
    }

    fn require_moves(&mut self, BoxedAction { outer, action }: &BoxedAction) -> Elaborated<()> {
        for values in self.extensions(&[], outer)? {
            let run = self.with_values(&values, |grounder| grounder.with_mentions(|it| it.run(*action)));
            if let (Some((_, mentions)), Some(protocol)) =
                (unless_out_of_range(run.map(Some))?, &self.grounder.protocol)
            {
                self.grounder.require_moves(mentions.run_actions(), &protocol.actions)?;
            }
        }
        Ok(())
    }

    pub(super) fn read_questions(&mut self) -> Elaborated<()> {
        self.survey.boxed.iter().try_for_each(|boxed| self.require_moves(boxed))?;
        for (source, site) in self.survey.sites.iter().enumerate() {
            for outer in self.extensions(&[], &site.outer)? {
                for values in self.values_at(site, &outer)? {
                    let places: Vec<Place> = values.iter().map(|&it| self.place(it)).collect();
                    let Some(members) = count_in_order(&places) else { continue };
                    let Some(conclusion) = unless_out_of_range(self.conclusion(site, outer.len(), &values))?
                    else {
                        continue;
                    };
                    self.questions.push(SampleQuestion {
                        conclusion,
                        from_meanings: !matches!(site.ask, Ask::Justified { .. }),
                        is_clash: matches!(site.ask, Ask::Coherent(_)),
                        members,
                    });
                    self.instances_of_questions.push(Instance { source, values: places });
                }
            }
        }
        Ok(())
    }

    /// Lists the values of all the variables of a site, in the order in which `reduction/rewriting.rs` binds them.
    fn values_at(&mut self, site: &Site, outer: &[Member]) -> Elaborated<Vec<Vec<Member>>> {
        let receivers = |deed: &Deed| Vec::from_iter(deed.receivers.map(binder));
        match &site.ask {
            Ask::Coherent(pair) => self.extensions(outer, pair),
            Ask::Follows(piece) => self.extensions(outer, &piece.binders),
            Ask::Feasible(deeds) => self.extensions(outer, &Vec::from_iter(deeds.iter().flat_map(receivers))),
            Ask::Justified { deed, meaning, entered } => {
                let (meaning, mut all): (&PieceOfMeaning, Vec<Vec<Member>>) =
                    (&self.survey.meanings[*meaning], Vec::new());
                for own in self.extensions(&[], &meaning.piece.binders)? {
                    if self.is_entered(meaning, &own, entered, outer)? {
                        all.extend(self.extensions(&[outer, &own].concat(), &receivers(deed))?);
                    }
                }
                Ok(all)
            }
        }
    }

    fn is_entered(
        &mut self,
        meaning: &PieceOfMeaning,
        own: &[Member],
        entered: &[DataId],
        outer: &[Member],
    ) -> Elaborated<bool> {
        let typed::Formula::Atom(_, ref arguments) = self.grounder.theory.expressions[meaning.state].node
        else {
            unreachable!("any other state with a meaning is an obstacle")
        };
        arguments.iter().zip(entered).try_fold(true, |so_far, (&argument, &among)| {
            let (value, among) = (
                self.with_values(own, |it| it.value(argument))?,
                self.with_values(outer, |it| it.value(among))?,
            );
            Ok(so_far && contains(&among.members(), &value.members()[0]))
        })
    }

    /// There is none where the claim itself might ask the state, and not the meanings.
    fn conclusion(&mut self, site: &Site, depth: usize, values: &[Member]) -> Elaborated<Option<Formula>> {
        let (conclusion, mentions): (Formula, Mentions) = match &site.ask {
            Ask::Coherent(_) => return Ok(Some(Formula::FALSE)),
            Ask::Follows(piece) => self.piece(piece, values)?,
            Ask::Feasible(deeds) => {
                let each = deeds.iter().map(|deed| self.clauses(deed, values, |_| &[Clause::Precondition]));
                let each: Vec<Formula> = each.collect::<Elaborated<_>>()?;
                let needed: Formula = self.grounder.terms().any(each);
                (needed, Mentions { atom: None, ..self.grounder.mentions_of(needed, site.span) })
            }
            Ask::Justified { deed, meaning, .. } => {
                let given = |is_message: bool| -> &[Clause] {
                    if is_message { &Clause::BOTH } else { &[Clause::Effect] }
                };
                let own: &[Member] = &values[depth..values.len() - deed.receivers.iter().count()];
                let (meant, _) = self.piece(&self.survey.meanings[*meaning].piece, own)?;
                let given: Formula = self.clauses(deed, values, given)?;
                return Ok(Some(self.grounder.terms().any([!given, meant])));
            }
        };
        let is_run: bool = mentions.run_actions().any(|used| !used.is_under_attitude);
        if matches!(site.ask, Ask::Follows(_)) && (is_run || mentions.protocol.or(mentions.history).is_some())
        {
            return fail(
                site.span,
                "it mixes what has happened with what states mean",
                "claim the two apart",
            );
        }
        Ok((conclusion == Formula::TRUE || mentions.outside_protocol().is_some()).then_some(conclusion))
    }

    /// Returns the conjunction of the clauses that are `wanted` of a deed, given whether it is a message.
    fn clauses(
        &mut self,
        deed: &Deed,
        values: &[Member],
        wanted: fn(bool) -> &'static [Clause],
    ) -> Elaborated<Formula> {
        let span: Span = self.grounder.theory.expressions[deed.action].span;
        self.with_values(&values[..deed.depth], |grounder| {
            let (mut action, _): (Program, Mentions) =
                grounder.with_mentions(|it| it.program(deed.action))?;
            if let (Some(_), Some(&receiver)) = (deed.receivers, values.last()) {
                let mut single: Action =
                    grounder.terms().as_action(action).expect("a deed is an action").clone();
                single.arguments[0] = Argument::Name(grounder.vocabulary.name_of_one(receiver));
                action = grounder.terms().program(ProgramNode::Action(single));
            }
            let clauses = wanted(grounder.vocabulary.is_message(action)).iter();
            let each =
                clauses.map(|&clause| Ok(grounder.with_mentions(|it| it.clause(action, clause, span))?.0));
            each.collect::<Elaborated<Vec<Formula>>>().map(|each| grounder.terms().all(each))
        })
    }
}

/// Counts the stand-ins, unless they first occur out of order. Then the values are a renaming of others.
fn count_in_order(values: &[Place]) -> Option<usize> {
    values.iter().try_fold(0, |count, place| match *place {
        Place::StandIn(number) if number >= count => (number == count).then_some(count + 1),
        _ => Some(count),
    })
}
