//! From expressions to the kernel's formulas.
//!
//! Constants are folded away, except in verbatim mode, where the tree is a name and every
//! connective leaves a node.

use std::rc::Rc;

use anml_kernel::{Formula, Mark, Node, Program, ProgramNode, Symbol};
use anml_syntax::tree::{Attitude, Expr, ExprId, Operator, Quantifier};
use anml_syntax::{Diagnostic, Span};

use super::acts::{FP, RE};
use super::data::{Data, Member, contains};
use super::expand::{Binding, Call, Callee, Closure, Head};
use super::names::{Builtin, Family, Meaning, Thing};
use super::{Elaborated, Elaborator, Fault, fail};

/// Where an expression first mentions each kind of thing, outside `done` and actions' arguments.
#[derive(Clone, Debug, Default)]
pub(super) struct Mentions {
    /// A state, or a built-in name of protocols.
    pub(super) protocol: Option<Span>,
    /// One of those that only the system of agents settles.
    pub(super) system: Option<Span>,
    pub(super) atom: Option<Span>,
    pub(super) attitude: Option<Span>,
    pub(super) actions: Vec<(Program, Span)>,
}

impl Mentions {
    pub(super) fn add(&mut self, later: Self) {
        self.protocol = self.protocol.or(later.protocol);
        self.system = self.system.or(later.system);
        self.atom = self.atom.or(later.atom);
        self.attitude = self.attitude.or(later.attitude);
        self.actions.extend(later.actions);
    }

    /// The first thing that a protocol knows nothing of.
    pub(super) fn outside_protocol(&self) -> Option<Span> {
        self.attitude.or(self.atom)
    }
}

impl<'t> Elaborator<'t> {
    pub(super) fn formula(&mut self, closure: Closure) -> Elaborated<Formula> {
        self.with_head(closure, |this, head| match head {
            Head::Call(ref call) => match call.callee {
                Callee::Global(Meaning { thing: Some(Thing::Family(family)), .. }) => this.atom(family, call),
                Callee::Global(Meaning { thing: Some(Thing::Variable), .. }) => this.switch(&head),
                Callee::Global(Meaning { thing: None, builtin: Some(builtin), .. }) => {
                    this.builtin_formula(builtin, call)
                }
                Callee::Bound(Binding::Formula(verbatim)) => {
                    this.require_arity(call, 0)?;
                    let span: Span = this.span(call.site);
                    this.mentions.atom.get_or_insert(span);
                    if this.speaks_of_system(verbatim) {
                        this.mention_system(span);
                    }
                    Ok(match this.plain_forms.get(&verbatim) {
                        _ if this.is_verbatim => verbatim,
                        Some(&plain) => plain,
                        None => this.terms.unmarked(verbatim),
                    })
                }
                _ => this.wrong_sort(&head, "a formula"),
            },
            Head::Form(expr, site) => this.compound(expr, site).map(|formula| this.note(site, formula)),
        })
        .map(|formula| self.note_name(closure, formula))
    }

    pub(super) fn formula_with_mentions(&mut self, closure: Closure) -> Elaborated<(Formula, Mentions)> {
        let outer: Mentions = std::mem::take(&mut self.mentions);
        let formula: Elaborated<Formula> = self.formula(closure);
        let mentions: Mentions = std::mem::replace(&mut self.mentions, outer);
        Ok((formula?, mentions))
    }

    /// Runs `work` on a tree that serves as a name.
    pub(super) fn verbatim<T>(&mut self, work: impl FnOnce(&mut Self) -> Elaborated<T>) -> Elaborated<T> {
        let outer: (bool, Mentions) =
            (std::mem::replace(&mut self.is_verbatim, true), std::mem::take(&mut self.mentions));
        self.system.message_depth += 1;
        let result: Elaborated<T> = work(self);
        self.system.message_depth -= 1;
        // Agents may speak of the system that they are in.
        let inner: Option<Span> = self.mentions.protocol.filter(|_| !self.has_blocks());
        (self.is_verbatim, self.mentions) = outer;
        match inner {
            Some(span) => fail(
                span,
                "a protocol's states and steps cannot stand inside `done` or a message",
                "use an atom here",
            ),
            None => result,
        }
    }

    fn compound(&mut self, expr: &'t Expr, site: Closure) -> Elaborated<Formula> {
        Ok(match *expr {
            Expr::Truth(value) => Formula::TRUE.negated_if(!value),
            Expr::Not(operand) => {
                let operand: Formula = self.formula(site.at(operand))?;
                self.not(operand)
            }
            Expr::And(ref operands) => {
                let operands: Vec<Formula> = self.guarded(operands, site, |_| Formula::FALSE)?;
                self.all(operands)
            }
            Expr::Or(ref operands) => {
                let operands: Vec<Formula> = self.guarded(operands, site, |_| Formula::TRUE)?;
                self.any(operands)
            }
            Expr::OneOf(ref operands) => {
                let operands: Vec<Formula> = self.formulas(operands, site)?;
                self.exactly_one(&operands)
            }
            Expr::Binary(Operator::Implies, premise, conclusion) => {
                let sides: Vec<Formula> =
                    self.guarded(&[premise, conclusion], site, |at| Formula::TRUE.negated_if(at == 0))?;
                if self.is_verbatim {
                    return Ok(self.terms.marked(Mark::Implies, sides));
                }
                self.implies(sides[0], sides[1])
            }
            Expr::Binary(Operator::Iff, left, right) => {
                let sides: Vec<Formula> = self.formulas(&[left, right], site)?;
                if self.is_verbatim {
                    return Ok(self.terms.marked(Mark::Iff, sides));
                }
                let ways: Vec<Formula> =
                    vec![self.implies(sides[0], sides[1]), self.implies(sides[1], sides[0])];
                self.all(ways)
            }
            Expr::Binary(Operator::Compare(comparison), left, right) => {
                match self.comparison_of_variables(comparison, [site.at(left), site.at(right)])? {
                    Some(varying) => varying,
                    None => Formula::FALSE.negated_if(self.compare(comparison, left, right, site)?),
                }
            }
            Expr::Binary(Operator::Included, part, whole) => {
                let node: Node = Node::Included(self.program(site.at(part))?, self.program(site.at(whole))?);
                self.terms.formula(node)
            }
            Expr::Box(program, body) => {
                let node: Node = Node::Box(self.program(site.at(program))?, self.formula(site.at(body))?);
                self.terms.formula(node)
            }
            Expr::Diamond(program, body) => {
                let (program, body): (Program, Formula) =
                    (self.program(site.at(program))?, self.formula(site.at(body))?);
                self.terms.diamond(program, body)
            }
            Expr::Performed { .. } => self.switch(&Head::Form(expr, site))?,
            Expr::Attitude(Attitude::Knows, subscript, body) => self.knowledge(subscript, body, site)?,
            Expr::Attitude(attitude, subscript, body) => self.attitude(attitude, subscript, body, site)?,
            Expr::Quantified(quantifier, ref binders, body) if quantifier != Quantifier::Any => {
                let instances: Vec<Formula> = self.instances(binders, site.at(body), Self::formula)?;
                self.quantified(quantifier, instances)
            }
            _ => return self.wrong_sort(&Head::Form(expr, site), "a formula"),
        })
    }

    pub(super) fn quantified(&mut self, quantifier: Quantifier, instances: Vec<Formula>) -> Formula {
        match quantifier {
            Quantifier::Forall => self.all(instances),
            Quantifier::Exists | Quantifier::Any => self.any(instances),
            Quantifier::OneOf => self.exactly_one(&instances),
        }
    }

    fn formulas(&mut self, operands: &[ExprId], site: Closure) -> Elaborated<Vec<Formula>> {
        operands.iter().map(|&operand| self.formula(site.at(operand))).collect()
    }

    /// The operands of a connective. One that is its `decisive` constant excuses the others'
    /// arguments for being out of range, as in `k < top & at(k + 1)`.
    fn guarded(
        &mut self,
        operands: &[ExprId],
        site: Closure,
        decisive: fn(usize) -> Formula,
    ) -> Elaborated<Vec<Formula>> {
        let mut formulas: Vec<Formula> = Vec::with_capacity(operands.len());
        let (mut is_decided, mut out_of_range): (bool, Option<Fault>) = (false, None);
        for (at, &operand) in operands.iter().enumerate() {
            formulas.push(match self.formula(site.at(operand)) {
                Err(fault @ Fault::OutOfRange(_)) => {
                    out_of_range.get_or_insert(fault);
                    !decisive(at)
                }
                other => other?,
            });
            is_decided |= formulas[at] == decisive(at);
        }
        out_of_range.filter(|_| !is_decided).map_or(Ok(formulas), Err)
    }

    fn not(&mut self, operand: Formula) -> Formula {
        if self.is_verbatim { !self.terms.and([operand]) } else { !operand }
    }

    pub(super) fn all(&mut self, operands: Vec<Formula>) -> Formula {
        match self.is_verbatim {
            true => operands
                .into_iter()
                .reduce(|left, right| self.terms.and([left, right]))
                .unwrap_or(Formula::TRUE),
            false => self.terms.all(operands),
        }
    }

    fn any(&mut self, operands: Vec<Formula>) -> Formula {
        !self.all(operands.into_iter().map(|operand| !operand).collect())
    }

    fn implies(&mut self, premise: Formula, conclusion: Formula) -> Formula {
        !self.all(vec![premise, !conclusion])
    }

    fn exactly_one(&mut self, operands: &[Formula]) -> Formula {
        if self.is_verbatim {
            return self.terms.marked(Mark::OneOf, operands);
        }
        let mut conditions: Vec<Formula> = Vec::new();
        let some: Formula = self.some_without_clash(operands, &mut conditions);
        conditions.insert(0, some);
        self.all(conditions)
    }

    /// The disjunction of `operands`. Halving keeps the conditions for "at most one" linear.
    fn some_without_clash(&mut self, operands: &[Formula], conditions: &mut Vec<Formula>) -> Formula {
        if operands.len() < 2 {
            return operands.first().copied().unwrap_or(Formula::FALSE);
        }
        let (left, right): (&[Formula], &[Formula]) = operands.split_at(operands.len() / 2);
        let halves: Vec<Formula> =
            vec![self.some_without_clash(left, conditions), self.some_without_clash(right, conditions)];
        conditions.push(!self.all(halves.clone()));
        self.any(halves)
    }

    fn attitude(
        &mut self,
        attitude: Attitude,
        subscript: ExprId,
        body: ExprId,
        site: Closure,
    ) -> Elaborated<Formula> {
        let span: Span = self.span(site);
        self.mentions.attitude.get_or_insert(span);
        let agents: Vec<Symbol> = match attitude {
            Attitude::EveryoneBelieves => {
                let members: Rc<[Member]> = self.group(site.at(subscript))?;
                members.iter().map(|&member| self.symbol_of(&[member], span)).collect::<Elaborated<_>>()?
            }
            _ => vec![self.agent(site.at(subscript))?],
        };
        let body: Formula = self.formula(site.at(body))?;
        let node: fn(Symbol, Formula) -> Node =
            if attitude == Attitude::Intends { Node::Intends } else { Node::Believes };
        let attitudes: Vec<Formula> =
            agents.into_iter().map(|agent| self.terms.formula(node(agent, body))).collect();
        Ok(self.all(attitudes))
    }

    pub(super) fn atom(&mut self, family: usize, call: &Call<'t>) -> Elaborated<Formula> {
        let span: Span = self.span(call.site);
        let Family { is_state, ref domains, .. } = self.families[family];
        if is_state { &mut self.mentions.protocol } else { &mut self.mentions.atom }.get_or_insert(span);
        if call.arguments.is_empty() {
            let instances: Vec<Formula> = self.all_instances(family, span)?;
            return Ok(self.any(instances));
        }
        let domains: Vec<Rc<[Member]>> = domains.clone();
        self.require_arity(call, domains.len())?;
        let mut arguments: Vec<Member> = Vec::new();
        for (&argument, domain) in call.arguments.iter().zip(&domains) {
            let data: Data = self.data(call.site.at(argument))?;
            self.require_within(&data, domain, call, argument)?;
            match data {
                Data::One(member) => arguments.push(member),
                Data::Set(members) if domains.len() == 1 => {
                    self.spend(domain.len(), span)?;
                    let exactly = domain.iter().map(|member| {
                        self.instance(family, &[*member]).negated_if(!contains(&members, member))
                    });
                    let exactly: Vec<Formula> = exactly.collect();
                    return Ok(self.all(exactly));
                }
                Data::Set(_) => {
                    return fail(
                        self.tree.span(argument),
                        "only a one-place atom takes a group",
                        "quantify over it: `forall i in G: …`",
                    );
                }
            }
        }
        Ok(self.instance(family, &arguments))
    }

    fn require_within(
        &self,
        data: &Data,
        domain: &[Member],
        call: &Call<'t>,
        argument: ExprId,
    ) -> Elaborated<()> {
        let Some(stray) = data.members().iter().copied().find(|member| !contains(domain, member)) else {
            return Ok(());
        };
        let listed: String = match domain {
            [first, _, _, _, _, .., last] => format!("{}, …, {}", self.spell(*first), self.spell(*last)),
            _ => self.spell_all(domain),
        };
        let message: String = format!("`{}` is out of range for `{}`", self.spell(stray), call.name.text);
        let help: String =
            format!("it is declared over {{{listed}}}; widen that, or guard this with a comparison");
        Err(Fault::OutOfRange(Diagnostic::new(self.tree.span(argument), message, help)))
    }

    fn instance(&mut self, family: usize, arguments: &[Member]) -> Formula {
        let name: &str = &self.families[family].name;
        if arguments.is_empty() {
            self.terms.atom(name)
        } else {
            self.terms.atom(&format!("{name}({})", self.spell_all(arguments)))
        }
    }

    pub(super) fn all_instances(&mut self, family: usize, span: Span) -> Elaborated<Vec<Formula>> {
        let domains: Vec<Rc<[Member]>> = self.families[family].domains.clone();
        let count: usize = domains.iter().fold(1, |count, domain| count.saturating_mul(domain.len()));
        self.spend(count.saturating_mul(domains.len()), span)?;
        let instance = |mut index: usize| {
            let mut next_digit = |domain: &Rc<[Member]>| {
                let member: Member = domain[index % domain.len()];
                index /= domain.len();
                member
            };
            let mut arguments: Vec<Member> = domains.iter().rev().map(&mut next_digit).collect();
            arguments.reverse();
            self.instance(family, &arguments)
        };
        Ok((0..count).map(instance).collect())
    }

    fn builtin_formula(&mut self, builtin: Builtin, call: &Call<'t>) -> Elaborated<Formula> {
        let span: Span = self.span(call.site);
        match builtin {
            Builtin::Null | Builtin::Abort | Builtin::Step | Builtin::Sender | Builtin::Receiver => {
                self.wrong_sort(&Head::Call(call.clone()), "a formula")
            }
            Builtin::NoneOf => {
                self.require_arity(call, call.arguments.len().max(1))?;
                let operands: Vec<Formula> = self.formulas(call.arguments, call.site)?;
                Ok(if self.is_verbatim {
                    self.terms.marked(Mark::NoneOf, operands)
                } else {
                    !self.any(operands)
                })
            }
            Builtin::Done => {
                let argument: Closure = self.only_argument(call)?;
                let program: Program = self.verbatim(|this| this.program(argument))?;
                self.mentions.atom.get_or_insert(span);
                Ok(self.terms.formula(Node::Done(program)))
            }
            Builtin::Precondition | Builtin::Effect => {
                let argument: Closure = self.only_argument(call)?;
                let outer: Mentions = std::mem::take(&mut self.mentions);
                let action: Elaborated<Program> = self.program(argument);
                self.mentions = outer;
                self.condition_of(
                    action?,
                    if builtin == Builtin::Effect { RE } else { FP },
                    self.span(argument),
                )
            }
            Builtin::Halts => {
                let argument: Closure = self.only_argument(call)?;
                let program: Program = self.program(argument)?;
                if self.terms.has_star(program) {
                    return fail(
                        self.span(argument),
                        "the program of `halts` has a star",
                        "`halts(P)` repeats `P` itself: remove the star",
                    );
                }
                Ok(self.terms.formula(Node::Halts(program)))
            }
            Builtin::Agent(word) => self.agent_formula(word, call),
            _ => self.protocol_formula(builtin, call),
        }
    }

    pub(super) fn only_argument(&self, call: &Call<'t>) -> Elaborated<Closure> {
        self.require_arity(call, 1)?;
        Ok(call.site.at(call.arguments[0]))
    }

    pub(super) fn test(&mut self, formula: Formula) -> Program {
        self.terms.program(ProgramNode::Test(formula))
    }
}
