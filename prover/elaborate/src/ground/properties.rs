//! Grounds what is true or false of a whole theory. Each such property is an atom, with a test that decides it.

use anml_kernel::{Formula, Symbol};
use anml_syntax::Span;

use super::grounder::{Grounder, Stage};
use super::vocabulary::{Generated, Question};
use crate::cast::{Property, Test, Trigger};
use crate::fault::{Elaborated, Fault, fail};
use crate::names::builtin::Builtin;
use crate::network::{Delivery, Link, Order};
use crate::systems::{Company, Delay, Half, Scenario, Trial};
use crate::typed::expressions::{AgentProperty, DataId, DelayProperty, RuleProperty};

impl Grounder<'_> {
    fn property(&mut self, question: Question, name: String, test: Test) -> Formula {
        let atom: Formula = self.vocabulary.generated(Generated::Property(question), |_| name.clone());
        self.agents.cast.properties.insert(atom, Property { name, test });
        atom
    }

    fn trials(&mut self, scenarios: impl IntoIterator<Item = Scenario>) -> Test {
        Test::Trials(
            scenarios.into_iter().map(|scenario| self.agents.scenarios.insert_full(scenario).0).collect(),
        )
    }

    /// That some run, from some first state, reaches `target`, which is lowered.
    pub(crate) fn reachability(&mut self, target: Formula, text: String) -> Formula {
        self.property(Question::Reachable(target), format!("reachable({text})"), Test::Reaches(target, text))
    }

    /// A property may stand in a message, but a system that depended on it would define itself.
    fn is_asked_early(&self) -> bool {
        self.stage < Stage::Claims
    }

    pub(super) fn property_of_rules(&mut self, property: RuleProperty, site: Span) -> Elaborated<Formula> {
        let name: &str = Builtin::OfRules(property).name();
        self.mentions.add_system(site);
        match &self.theory.protocol {
            _ if self.is_asked_early() => return only_in_claims(name, site),
            _ if self.theory.has_network => return needs_instant_delivery(name, site),
            Some(protocol) if protocol.closed_by_replies.is_some() || property == RuleProperty::Shallow => {}
            None if property == RuleProperty::Shallow => return needs_protocol(name, site),
            _ => {
                let message = format!("`{name}` is about `reply` rules, and this theory has none");
                return fail(site, message, "for other rules, ask for `well-defined`");
            }
        }
        let test: Test = match property {
            RuleProperty::WellFormed => {
                use RuleProperty::{Alternating, DistinctTriggers, Initiated, Matching};
                let each = [Initiated, Matching, Alternating, DistinctTriggers]
                    .map(|it| self.property_of_rules(it, site));
                let each: Vec<Formula> = each.into_iter().collect::<Elaborated<_>>()?;
                return Ok(self.terms().all(each));
            }
            RuleProperty::Shallow => self.trials([Scenario::Shallow]),
            _ => Test::Settled(self.flaw_in_replies(property)?),
        };
        Ok(self.property(Question::OfRules(property), name.to_owned(), test))
    }

    pub(super) fn property_of_delay(
        &mut self,
        property: DelayProperty,
        order: Order,
        capacity: Option<DataId>,
        site: Span,
    ) -> Elaborated<Formula> {
        let name: &str = Builtin::OfDelay(property).name();
        self.mentions.add_system(site);
        if self.is_asked_early() {
            return only_in_claims(name, site);
        } else if self.theory.protocol.is_none() {
            return needs_protocol(name, site);
        } else if self.theory.has_network {
            let message =
                format!("`{name}` is about a protocol with one shared state, and this one has a network");
            return fail(
                site,
                message,
                "its messages are delayed already: claim `deadlock-free` and `all-received`",
            );
        }
        let capacity: Option<usize> = capacity.map(|id| self.capacity(id)).transpose()?;
        let link = Link::reliable(order, capacity);
        let halves: &[Half] = match property {
            DelayProperty::RolesAgree => &[Half::RolesAgree],
            DelayProperty::KeepsOrder => &[Half::KeepsOrder],
            DelayProperty::SurvivesDelay => &[Half::RolesAgree, Half::KeepsOrder],
        };
        let receive: Symbol = self.vocabulary.name_of_delivery(Delivery::Receive);
        let test: Test =
            self.trials(halves.iter().map(|&half| Scenario::Delay(Delay { half, link, receive })));
        let order = (order != Order::Fifo).then(|| order.name().to_owned());
        let arguments: Vec<String> = order.into_iter().chain(capacity.map(|it| it.to_string())).collect();
        let name: String =
            if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) };
        Ok(self.property(Question::OfDelay(property, link), name, test))
    }

    pub(super) fn property_of_agents(
        &mut self,
        property: AgentProperty,
        agents: DataId,
        site: Span,
    ) -> Elaborated<Formula> {
        let name: &str = Builtin::OfAgent(property).name();
        self.mentions.add_system(site);
        if self.is_asked_early() {
            return only_in_claims(name, site);
        }
        if self.theory.protocol.is_none() && property != AgentProperty::Deterministic {
            return needs_protocol(name, site);
        }
        if self.theory.has_network && property != AgentProperty::Conforms {
            return needs_instant_delivery(name, site);
        }
        let span: Span = self.theory.expressions[agents].span;
        let agents: Vec<Symbol> = self.names(agents)?;
        let each = agents.into_iter().map(|agent| self.property_of_agent(property, agent, span));
        let each: Vec<Formula> = each.collect::<Elaborated<_>>()?;
        Ok(self.terms().all(each))
    }

    pub(crate) fn property_of_agent(
        &mut self,
        property: AgentProperty,
        agent: Symbol,
        span: Span,
    ) -> Elaborated<Formula> {
        let owner: &str = self.vocabulary.terms.name(agent);
        let block: usize = match self.agents.blocks.get(&agent) {
            _ if self.has_errors => return Err(Fault::Reported),
            Some(&block) => block,
            None => {
                return fail(
                    span,
                    format!("`{owner}` has no block"),
                    format!("say what it does under `agent {owner}`"),
                );
            }
        };
        let name = format!("{}({owner})", Builtin::OfAgent(property).name());
        if let Some(reason) = self.agents.dependents.get(&block).filter(|_| property != AgentProperty::Fits) {
            let message = format!("`{name}` sets `{owner}` alone against any partners, but {reason}");
            return fail(span, message, "claim what you need of the whole system instead");
        }
        let (alone, hostile) = (Company::Alone, Company::Hostile);
        let trials: &[Trial] = match property {
            AgentProperty::Fits => &[Trial::Legal(Company::Unguarded)],
            AgentProperty::Covers => &[Trial::Covers],
            AgentProperty::Conforms => &[Trial::Legal(alone)],
            AgentProperty::Exhaustive => &[Trial::Legal(alone), Trial::Answers(alone)],
            AgentProperty::Robust => &[Trial::Protests, Trial::Legal(hostile), Trial::Answers(hostile)],
            AgentProperty::Deterministic => &[Trial::Deterministic],
            AgentProperty::Competent => &[Trial::Competent],
        };
        let cast = &self.agents.cast;
        let speaks = |&&command: &&usize| {
            cast.commands[command].action.is_some_and(|it| cast.actions[&it].is_governed)
        };
        let test: Test = match cast.blocks[block].triggered(Trigger::When).iter().find(speaks) {
            Some(&command) if property == AgentProperty::Fits => {
                Test::Settled(Some(format!("{} speaks without being spoken to.", cast.quote(command))))
            }
            _ => self.trials(trials.iter().map(|&trial| Scenario::Trial(trial, block))),
        };
        Ok(self.property(Question::OfAgent(property, block), name, test))
    }
}

fn only_in_claims<T>(name: &str, span: Span) -> Elaborated<T> {
    fail(span, format!("`{name}` cannot stand in a command, a message or an FP"), "state it as a `theorem`")
}

fn needs_instant_delivery<T>(name: &str, span: Span) -> Elaborated<T> {
    let message = format!("`{name}` is about messages that arrive at once, and this theory has a network");
    fail(span, message, "claim it in a file without the `network` line")
}

fn needs_protocol<T>(name: &str, span: Span) -> Elaborated<T> {
    let message = format!("`{name}` is about a protocol, and this theory has none");
    fail(span, message, "add `reply` rules, or import a protocol")
}
