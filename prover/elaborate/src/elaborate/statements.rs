//! Reads the declarations in passes: names in order, then the protocol, axioms, claims and
//! schemas, which apply wherever they stand.

use anml_kernel::{AgentSystem, Formula, Law, Rejection, Schema};
use anml_syntax::tree::{Declaration, DeclarationKind, Expr, ExprId, Name, Statement};
use anml_syntax::{Diagnostic, FileId, Span};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::expand::Closure;
use super::formula::Mentions;
use super::load::Item;
use super::names::{BUILTINS, Builtin, Position};
use super::{Elaborated, Elaborator, Lone, fail};
use crate::cast::Cast;
use crate::notation::Notation;
use crate::theory::{Claim, Goal, Labels, Theory, is_selected};

impl<'t> Elaborator<'t> {
    /// `is_whole` unless a declaration was lost to a syntax error.
    pub(super) fn theory(
        &mut self,
        items: &'t [Item],
        main: FileId,
        formula: Option<Lone>,
        is_whole: bool,
    ) -> Option<Theory> {
        let declarations: Vec<&'t Declaration> = self.read_names(items);
        if let Some(lone @ (Lone::Theorem(formula) | Lone::Target(formula))) = formula {
            self.infers_names = matches!(lone, Lone::Theorem(_));
            self.attempt(|this| this.bind_names(formula, Position::Formula, []))?;
            self.close_inferred_families(self.tree.span(formula));
        }
        self.close_session(&declarations);
        self.index_labels(&declarations);
        self.read_protocol(&declarations, is_whole);
        self.read_blocks(&declarations);
        let claims: Vec<Claim> = match formula {
            Some(Lone::Target(target)) => self
                .attempt(|this| this.unreachable(target))
                .map(|goal| Claim::built_in(String::new(), goal))
                .into_iter()
                .collect(),
            Some(Lone::Theorem(formula)) => {
                self.claim(self.sources.get(main).text.trim().to_owned(), true, formula).into_iter().collect()
            }
            None => self.read_claims(&declarations, main),
        };
        let (axioms, schemas, labels): (Vec<Formula>, Vec<Schema>, Labels) =
            self.read_laws(&declarations, main);
        let believers =
            self.agents.iter().filter(|_| !schemas.is_empty()).map(|agent| self.terms.symbol(agent));
        let believers: Vec<anml_kernel::Symbol> = believers.collect();
        let notation: Notation = self.notation();
        let (society, cast): (Option<AgentSystem>, Option<Cast>) = self.society().unzip();
        let (protocol, statechart) =
            self.compiled.take().map(|compiled| (compiled.protocol, compiled.statechart)).unzip();
        let (acts, session, groups) = (self.acts(), self.session_names(), self.groups(&declarations));
        let mut kernel: anml_kernel::Theory =
            anml_kernel::Theory::new(std::mem::take(&mut self.terms), axioms, schemas)
                .ok()?
                .with_protocol(protocol);
        if let Some(society) = society {
            let place: Span = declarations.last()?.span;
            let refuse = |rejection: Rejection| {
                self.errors.push(Diagnostic::new(place, rejection.to_string(), "check the `agent` blocks"))
            };
            kernel = kernel.with_agents(society).map_err(refuse).ok()?;
        }
        Some(Theory {
            states_inconsistency: claims.iter().any(Claim::says_false),
            cast: cast.unwrap_or_default(),
            acts,
            notation,
            lemmas: std::mem::take(&mut self.citable.lemmas),
            session,
            agents: self.agents.iter().map(|agent| agent.to_string()).collect(),
            groups,
            members: self.members_of_names(),
            kernel,
            labels,
            believers,
            statechart,
            claims,
            skipped: std::mem::take(&mut self.skipped),
            parameters: std::mem::take(&mut self.parameters),
        })
    }

    /// Declares and binds every name, and returns the declarations in which that went well.
    fn read_names(&mut self, items: &'t [Item]) -> Vec<&'t Declaration> {
        for item in items {
            let Item::Declaration(declaration @ Declaration { span, kind, .. }) = item else { continue };
            let is_usable: bool = !matches!(
                kind,
                DeclarationKind::Statement(..) | DeclarationKind::Schema { .. } | DeclarationKind::Agent(_)
            );
            for name in declaration.names().into_iter().filter(|_| is_usable) {
                self.declared_at.entry(&name.text).or_insert(name.span);
            }
            if matches!(
                kind,
                DeclarationKind::States(_)
                    | DeclarationKind::Statement(
                        Statement::Rule | Statement::Reply | Statement::Invariant,
                        ..
                    )
            ) {
                self.protocol_place.get_or_insert(*span);
            }
        }
        self.notice_blocks(items);
        let mut bound: Vec<&'t Declaration> = Vec::new();
        for item in items {
            match item {
                Item::Import(importer, file) => self.names.import(*importer, *file),
                Item::Declaration(declaration) => bound.extend(
                    self.inferring(declaration, |this| {
                        this.attempt(|this| this.bind_declaration(&declaration.kind))
                    })
                    .map(|()| declaration),
                ),
            }
        }
        bound
    }

    fn bind_declaration(&mut self, kind: &'t DeclarationKind) -> Elaborated<()> {
        match kind {
            DeclarationKind::Statement(Statement::Reply, _, body) => {
                self.declare_closed(self.tree.span(*body))?;
                self.bind_names(*body, Position::Formula, []).map(drop)
            }
            DeclarationKind::Agent(block) => self.declare_block(block),
            DeclarationKind::Statement(_, _, body) => self.bind_names(*body, Position::Formula, []).map(drop),
            DeclarationKind::Silent(moves) => {
                moves.iter().try_for_each(|&silent| self.bind_names(silent, Position::Program, []).map(drop))
            }
            DeclarationKind::Schema { parameters, body, .. } => self
                .bind_names(*body, Position::Formula, parameters.iter().map(|parameter| &parameter.name))
                .map(drop),
            DeclarationKind::Means { state, body } => self.bind_meaning(*state, *body),
            DeclarationKind::Act(act) => self.declare_act(act),
            _ => {
                self.declare(kind);
                Ok(())
            }
        }
    }

    fn read_protocol(&mut self, declarations: &[&'t Declaration], is_whole: bool) {
        for declaration in declarations {
            self.attempt(|this| match declaration.kind {
                DeclarationKind::Statement(Statement::Rule, ref label, body) => {
                    this.rules.written.push(this.written_rule(label.as_ref(), declaration.span));
                    this.rule(Closure::closed(body))
                }
                DeclarationKind::Statement(Statement::Invariant, ref label, body) => {
                    this.rules.written.push(this.written_rule(label.as_ref(), declaration.span));
                    this.invariant(Closure::closed(body))
                }
                DeclarationKind::Statement(Statement::Reply, ref label, body) => {
                    this.rules.written.push(this.written_rule(label.as_ref(), declaration.span));
                    this.reply(Closure::closed(body), declaration.span)
                }
                DeclarationKind::Means { state, body } => this.meaning(state, body),
                DeclarationKind::Silent(ref moves) => moves.iter().try_for_each(|&silent| {
                    this.program(Closure::closed(silent)).map(|silent| this.rules.silent.push(silent))
                }),
                _ => Ok(()),
            });
        }
        // With a rule missing, complaints about the statechart would mislead.
        if let Some(place) = self.protocol_place.filter(|_| is_whole && self.errors.is_empty()) {
            self.compiled =
                self.attempt(|this| this.translate_replies().and_then(|()| this.compile_protocol(place)));
            self.caption_replies();
        }
        self.rules_are_read = true;
    }

    fn label(&self, label: Option<&Name>, span: Span, main: FileId) -> String {
        match label {
            Some(label) => label.text.to_string(),
            None if span.file == main => format!("line {}", self.sources.line(span)),
            None => self.sources.place(span),
        }
    }

    fn read_claims(&mut self, declarations: &[&'t Declaration], main: FileId) -> Vec<Claim> {
        let mut claims: Vec<Claim> = Vec::new();
        let mut labels: FxHashSet<&str> = FxHashSet::default();
        for declaration in declarations {
            if let DeclarationKind::Statement(
                kind @ (Statement::Theorem | Statement::Nontheorem),
                label,
                body,
            ) = &declaration.kind
            {
                if let Some(label) = label.as_ref().filter(|label| !labels.insert(&label.text)) {
                    self.errors.push(Diagnostic::new(
                        label.span,
                        format!("two claims are labelled `{}`", label.text),
                        "rename one",
                    ));
                }
                let name: String = self.label(label.as_ref(), declaration.span, main);
                // `false` tells whether a clash of the axioms was stated.
                if is_selected(&name, &self.options.only)
                    || matches!(self.tree.expr(*body), Expr::Truth(false))
                {
                    let claim: Option<Claim> = self.claim(name, *kind == Statement::Theorem, *body);
                    if let Some(script) = declaration
                        .script
                        .as_ref()
                        .filter(|_| claim.as_ref().is_some_and(Claim::is_about_system))
                    {
                        let message: &str = "a claim about a system of agents takes no proof";
                        self.errors.push(Diagnostic::new(
                            script.span,
                            message,
                            "remove this: the kernel evaluates it",
                        ));
                    }
                    claims.extend(claim.map(|claim| Claim { script: self.script(declaration), ..claim }));
                } else {
                    self.skipped.push(name);
                }
            }
        }
        let has_meanings: bool =
            declarations.iter().any(|declaration| matches!(declaration.kind, DeclarationKind::Means { .. }));
        let (lacks_claims, lacks_coherence): (bool, bool) =
            (claims.is_empty() && self.skipped.is_empty(), has_meanings && !self.names_coherence);
        let is_due = |builtin: Builtin| match builtin {
            Builtin::WellDefined | Builtin::DeadlockFree | Builtin::CanClose | Builtin::Terminates => {
                lacks_claims
            }
            _ => builtin == Builtin::Coherent && lacks_coherence,
        };
        for &(name, builtin) in BUILTINS.iter().filter(|entry| is_due(entry.1)) {
            if let Some((property, place)) = self.property(builtin).zip(self.protocol_place) {
                let goal: Option<Goal> = self.attempt(|this| this.reachable_goal(property, false, place));
                claims.extend(goal.map(|goal| Claim::built_in(name.to_owned(), goal)));
            }
        }
        if lacks_claims && claims.is_empty() {
            claims.extend(self.range_claim());
        }
        claims
    }

    pub(super) fn claim(&mut self, name: String, is_theorem: bool, body: ExprId) -> Option<Claim> {
        let goal: Option<Goal> = self.attempt(|this| this.goal(body));
        let cautions = std::mem::take(&mut self.cautions);
        Some(Claim {
            name,
            statement: self.sources.one_line(self.tree.span(body)),
            is_theorem,
            goal: goal?,
            coherence: None,
            cautions,
            script: None,
        })
    }

    /// Schemas come last, so that they cover every group that sends or receives a message.
    fn read_laws(
        &mut self,
        declarations: &[&'t Declaration],
        main: FileId,
    ) -> (Vec<Formula>, Vec<Schema>, Labels) {
        let (mut axioms, mut schemas): (Vec<Formula>, Vec<Schema>) = (Vec::new(), Vec::new());
        let mut names: IndexSet<String> = IndexSet::new();
        let mut labels: Labels = Labels::default();
        for &&Declaration { span, ref kind, .. } in declarations {
            match *kind {
                DeclarationKind::Statement(Statement::Axiom, ref label, body) => {
                    labels.of_law.insert(
                        Law::Axiom(axioms.len()),
                        names.insert_full(self.label(label.as_ref(), span, main)).0,
                    );
                    if label.is_none() {
                        labels.generated.insert(labels.of_law[&Law::Axiom(axioms.len())]);
                    }
                    axioms.extend(self.attempt(|this| this.axiom(body)));
                }
                DeclarationKind::Schema { ref label, .. } => drop(names.insert(label.text.to_string())),
                _ => {}
            }
        }
        for declaration in declarations {
            if let DeclarationKind::Schema { label, parameters, body } = &declaration.kind {
                let position: usize = names.insert_full(label.text.to_string()).0;
                for schema in self.attempt(|this| this.schema(parameters, *body)).into_iter().flatten() {
                    labels.of_law.insert(Law::Schema(schemas.len()), position);
                    schemas.push(schema);
                }
            }
        }
        (axioms, schemas, Labels { names: names.into_iter().collect(), ..labels })
    }

    fn axiom(&mut self, body: ExprId) -> Elaborated<Formula> {
        match self.formula_with_mentions(Closure::closed(body))? {
            (_, Mentions { protocol: Some(span), .. }) => fail(
                span,
                "an axiom cannot mention a protocol's states or steps",
                "state it as an `invariant` or a `theorem`",
            ),
            (axiom, _) => Ok(axiom),
        }
    }
}
