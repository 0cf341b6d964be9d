//! Sorts each instance of a protocol's rules, by its written form, into moves, structure and
//! conditions.

use anml_kernel::{Formula, Node, Program};
use anml_syntax::Span;
use anml_syntax::tree::{Expr, ExprId, Operator, Quantifier};

use super::expand::{Binding, Call, Callee, Closure, Head};
use super::formula::Mentions;
use super::names::{Builtin, Meaning, Thing};
use super::{Elaborated, Elaborator, Fault, fail};
use crate::statechart::Rule;

/// What the rules say, with every state still an atom.
#[derive(Default)]
pub(super) struct Rules {
    /// The last is being read.
    pub(super) written: Vec<Rule>,
    pub(super) labelled: indexmap::IndexMap<Box<str>, Labelled>,
    pub(super) meanings: Vec<anml_kernel::Meaning>,
    pub(super) definitions: indexmap::IndexMap<Formula, Definition>,
    /// Each `a -> p`, as the states of `a`, then `p`, then its rule.
    pub(super) implications: Vec<(Vec<Formula>, Formula, usize)>,
    pub(super) moves: Vec<WrittenMove>,
    /// Every instance that is not a move, read literally, after its rule.
    pub(super) conditions: Vec<(usize, Formula)>,
    pub(super) silent: Vec<Program>,
    /// The actions that invariants have boxes over.
    pub(super) boxed_actions: Vec<(Program, Span)>,
}

impl Rules {
    fn current(&self) -> usize {
        self.written.len() - 1
    }

    pub(super) fn label(&self, rule: usize) -> Option<&str> {
        self.written[rule].label.as_deref()
    }
}

/// What `feasible` and `justified` need to know of the move rules with one label.
#[derive(Clone, Default)]
pub(super) struct Labelled {
    /// Each guard, and the right side with each box replaced by its precondition.
    pub(super) instances: Vec<(Formula, Formula)>,
    /// Positions among the compiled moves.
    pub(super) moves: Vec<usize>,
}

/// How a state is derived.
pub(super) struct Definition {
    pub(super) formula: Formula,
    /// Its sub-states, by member.
    pub(super) members: Vec<Vec<Formula>>,
    pub(super) members_exclude: bool,
    pub(super) rule: usize,
    pub(super) span: Span,
}

pub(super) struct WrittenMove {
    pub(super) rule: usize,
    pub(super) guard: Formula,
    pub(super) guard_span: Span,
    pub(super) program: Program,
    pub(super) program_span: Span,
    /// States and negated states.
    pub(super) effect: Vec<Formula>,
    pub(super) effect_span: Span,
}

const MOVE_FORM: &str =
    "write `guard <-> [action] effect | …`, with a compound effect in parentheses: `[a](p & q)`";

impl<'t> Elaborator<'t> {
    pub(super) fn invariant(&mut self, body: Closure) -> Elaborated<()> {
        let (condition, mentions): (Formula, Mentions) = self.about_states(body)?;
        self.rules.conditions.push((self.rules.current(), condition));
        self.rules.boxed_actions.extend(mentions.actions);
        Ok(())
    }

    pub(super) fn rule(&mut self, body: Closure) -> Elaborated<()> {
        self.with_head(body, |this, head| match head {
            Head::Form(Expr::Quantified(Quantifier::Forall, binders, inner), site) => {
                this.instances(binders, site.at(*inner), Self::rule).map(drop)
            }
            Head::Form(&Expr::Binary(operator @ (Operator::Iff | Operator::Implies), left, right), site) => {
                match (this.first_box(site.at(left))?, this.first_box(site.at(right))?) {
                    (Some(span), _) => fail(span, "a guard cannot have a box or a diamond", MOVE_FORM),
                    (None, Some(_)) => this.guarded_moves(site.at(left), site.at(right)),
                    (None, None) => {
                        this.condition(site)?;
                        this.structure(operator, site.at(left), site.at(right))
                    }
                }
            }
            _ => match this.first_box(body)? {
                Some(span) => fail(span, "this rule has a box or a diamond, but it is not a move", MOVE_FORM),
                None => this.condition(body),
            },
        })
    }

    pub(super) fn about_states(&mut self, closure: Closure) -> Elaborated<(Formula, Mentions)> {
        let (formula, mentions): (Formula, Mentions) = self.formula_with_mentions(closure)?;
        match mentions.outside_protocol() {
            Some(span) => fail(
                span,
                "a protocol's rules speak only of its states",
                "declare it with `states`, or state this as an `axiom`",
            ),
            None => Ok((formula, mentions)),
        }
    }

    fn state_formula(&mut self, closure: Closure) -> Elaborated<Formula> {
        let formula: Formula = self.about_states(closure)?.0;
        if self.terms.is_modal(formula) {
            return fail(
                self.span(closure),
                "a modal operator cannot stand here",
                "use only states and `start`; state the rest as a `theorem`",
            );
        }
        Ok(formula)
    }

    fn condition(&mut self, closure: Closure) -> Elaborated<()> {
        let condition: Formula = self.state_formula(closure)?;
        self.rules.conditions.push((self.rules.current(), condition));
        Ok(())
    }

    /// The first box or diamond in the text, with definitions expanded but not quantifiers.
    fn first_box(&mut self, closure: Closure) -> Elaborated<Option<Span>> {
        self.with_head(closure, |this, head| {
            let (operands, mut scope): (Vec<ExprId>, Closure) = match head {
                Head::Form(Expr::Box(..) | Expr::Diamond(..), site) => return Ok(Some(this.span(site))),
                Head::Form(Expr::Quantified(_, _, body), site) => (vec![*body], site),
                Head::Form(expr, site) => (expr.children().collect(), site),
                // Their argument is the label of a rule, and no expression.
                Head::Call(ref call)
                    if matches!(call.builtin(), Some(Builtin::Feasible | Builtin::Justified)) =>
                {
                    return Ok(None);
                }
                Head::Call(ref call) => (call.arguments.to_vec(), call.site),
            };
            if let Head::Form(Expr::Quantified(_, binders, _), _) = head {
                for _ in binders.iter().flat_map(|binder| &binder.names) {
                    scope.env = this.bind(Binding::Data(super::data::Data::set(Vec::new())), scope.env);
                }
            }
            operands.into_iter().find_map(|operand| this.first_box(scope.at(operand)).transpose()).transpose()
        })
    }

    fn guarded_moves(&mut self, guard: Closure, boxes: Closure) -> Elaborated<()> {
        let guard_span: Span = self.span(guard);
        let guard: Formula = self.state_formula(guard)?;
        let needed: Option<Formula> =
            (guard != Formula::FALSE).then(|| self.moves(guard, guard_span, boxes)).transpose()?;
        if let Some(label) = self.rules.label(self.rules.current()).map(Box::from) {
            self.rules
                .labelled
                .entry(label)
                .or_default()
                .instances
                .extend(needed.map(|needed| (guard, needed)));
        }
        Ok(())
    }

    /// Records the moves, and returns `boxes` with each replaced by its precondition.
    fn moves(&mut self, guard: Formula, guard_span: Span, boxes: Closure) -> Elaborated<Formula> {
        self.with_head(boxes, |this, head| {
            let mut needs: Vec<Formula> = Vec::new();
            let connective: Quantifier = match head {
                Head::Form(
                    expr @ (Expr::And(operands) | Expr::Or(operands) | Expr::OneOf(operands)),
                    site,
                ) => {
                    needs = operands
                        .iter()
                        .map(|&operand| this.moves(guard, guard_span, site.at(operand)))
                        .collect::<Elaborated<_>>()?;
                    match expr {
                        Expr::And(_) => Quantifier::Forall,
                        Expr::Or(_) => Quantifier::Exists,
                        _ => Quantifier::OneOf,
                    }
                }
                Head::Form(&Expr::Quantified(quantifier, ref binders, body), site)
                    if quantifier != Quantifier::Any =>
                {
                    this.for_instances(binders, site.env, &mut |this, env| {
                        this.moves(guard, guard_span, Closure { id: body, env }).map(|need| needs.push(need))
                    })?;
                    quantifier
                }
                Head::Form(&Expr::Box(program, effect), site) => {
                    let (program_span, effect_span): (Span, Span) =
                        (this.tree.span(program), this.tree.span(effect));
                    let program: Program = this.program(site.at(program))?;
                    let effect: Vec<Formula> = this.effect(site.at(effect))?;
                    this.rules.moves.push(WrittenMove {
                        rule: this.rules.current(),
                        guard,
                        guard_span,
                        program,
                        program_span,
                        effect,
                        effect_span,
                    });
                    return this.precondition(program, program_span);
                }
                _ => {
                    return fail(
                        this.span(boxes),
                        "every part of a move rule's right side must be a box",
                        MOVE_FORM,
                    );
                }
            };
            Ok(this.quantified(connective, needs))
        })
    }

    fn effect(&mut self, closure: Closure) -> Elaborated<Vec<Formula>> {
        let mut pending: Vec<Formula> = vec![self.state_formula(closure)?];
        let mut seen: rustc_hash::FxHashSet<Formula> = rustc_hash::FxHashSet::default();
        let mut literals: Vec<Formula> = Vec::new();
        while let Some(part) = pending.pop() {
            match self.terms.conjuncts(part) {
                Some(conjuncts) => {
                    pending.extend(conjuncts.into_iter().rev().filter(|&conjunct| seen.insert(conjunct)))
                }
                None if matches!(self.terms.node(part), Node::Atom(_)) && part.unsigned() != self.start() => {
                    literals.push(part)
                }
                None => {
                    let help: &str = "name each state that it enters, as in `p(i)` or `p(G)`, and give each outcome its own box";
                    return fail(
                        self.span(closure),
                        "an effect is `true` or a conjunction of states and negated states",
                        help,
                    );
                }
            }
        }
        Ok(literals)
    }

    /// Records what `left <-> right` or `left -> right` says of the statechart, if anything.
    fn structure(&mut self, operator: Operator, left: Closure, right: Closure) -> Elaborated<()> {
        if operator == Operator::Implies {
            let (below, parent): (Option<Vec<Formula>>, Option<Formula>) =
                (self.disjoined_states(left)?, self.single_state(right)?);
            if let Some((below, parent)) = below.zip(parent) {
                self.rules.implications.push((below, parent, self.rules.current()));
            }
        } else if let Some(state) =
            self.single_state(left)?.filter(|state| !self.rules.definitions.contains_key(state))
        {
            let exclusive: Option<Vec<Vec<Formula>>> = self.exclusive_members(right)?;
            let members_exclude: bool = exclusive.is_some();
            let (formula, members): (Formula, Vec<Vec<Formula>>) = match exclusive {
                Some(members) => (self.terms.any(members.concat()), members),
                None => (self.formula(right)?, self.disjoined_states(right)?.into_iter().collect()),
            };
            let definition: Definition = Definition {
                formula,
                members,
                members_exclude,
                rule: self.rules.current(),
                span: self.span(left),
            };
            self.rules.definitions.insert(state, definition);
        }
        Ok(())
    }

    fn state_family(&self, head: &Head<'t>) -> Option<usize> {
        match *head {
            Head::Call(Call {
                callee: Callee::Global(Meaning { thing: Some(Thing::Family(family)), .. }),
                ..
            }) => Some(family),
            _ => None,
        }
    }

    fn single_state(&mut self, closure: Closure) -> Elaborated<Option<Formula>> {
        none_if_excused(self.with_head(closure, |this, head| {
            let (Some(family), Head::Call(call)) = (this.state_family(&head), head) else { return Ok(None) };
            let mut is_single: bool = this.families[family].is_single || !call.arguments.is_empty();
            for &argument in call.arguments {
                is_single &= matches!(this.data(call.site.at(argument))?, super::data::Data::One(_));
            }
            is_single.then(|| this.formula(closure)).transpose()
        }))
    }

    /// The states of a state, a bare family, or a disjunction of those.
    fn disjoined_states(&mut self, closure: Closure) -> Elaborated<Option<Vec<Formula>>> {
        none_if_excused(self.with_head(closure, |this, head| {
            let parts: Vec<Option<Vec<Formula>>> = match (this.state_family(&head), head) {
                (Some(family), Head::Call(call)) if call.arguments.is_empty() => {
                    vec![Some(this.all_instances(family, call.name.span)?)]
                }
                (_, Head::Form(Expr::Or(operands), site)) => this.each_disjunction(operands, site)?,
                (_, Head::Form(Expr::Quantified(Quantifier::Exists, binders, body), site)) => {
                    this.instances(binders, site.at(*body), Self::disjoined_states)?
                }
                _ => vec![this.single_state(closure)?.map(|state| vec![state])],
            };
            Ok(parts.into_iter().collect::<Option<Vec<Vec<Formula>>>>().map(|parts| parts.concat()))
        }))
    }

    fn each_disjunction(
        &mut self,
        operands: &[ExprId],
        site: Closure,
    ) -> Elaborated<Vec<Option<Vec<Formula>>>> {
        operands.iter().map(|&operand| self.disjoined_states(site.at(operand))).collect()
    }

    /// The members of a `one-of` whose members are all disjunctions of states.
    fn exclusive_members(&mut self, closure: Closure) -> Elaborated<Option<Vec<Vec<Formula>>>> {
        self.with_head(closure, |this, head| {
            let members: Vec<Option<Vec<Formula>>> = match head {
                Head::Form(Expr::OneOf(operands), site) => this.each_disjunction(operands, site)?,
                Head::Form(Expr::Quantified(Quantifier::OneOf, binders, body), site) => {
                    this.instances(binders, site.at(*body), Self::disjoined_states)?
                }
                _ => return Ok(None),
            };
            Ok(members.into_iter().collect())
        })
    }
}

/// A rule is read whole before its structure is, so an argument that is out of range has been excused.
fn none_if_excused<T>(part: Elaborated<Option<T>>) -> Elaborated<Option<T>> {
    match part {
        Err(Fault::OutOfRange(_)) => Ok(None),
        other => other,
    }
}
