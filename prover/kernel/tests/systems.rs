//! Systems of agents: what their steps are, and each property beside a near miss.

use anml_kernel::Property::*;
use anml_kernel::{
    Action, AgentAction, AgentSystem, AllowedValuation, Argument, Assignment, Block, Command, DefinedAtom,
    Event, Formula, Law, Legality, Model, ModelWorld, Move, Node, Parameter, Program, ProgramNode, Property,
    Proved, Rejection, ReplyRule, Scenario, Schema, Signal, Step, Sum, Summand, System, SystemError, Terms,
    Theory, Trigger, Value, Variable,
};

const TRUE: Formula = Formula::TRUE;
const B: usize = 0;
const ASK: usize = 0;
const YES: usize = 1;
const NO: usize = 2;
/// No move has it, and it has no receiver.
const THINK: usize = 3;
const PROTEST: usize = 4;
/// No move has it.
const CHAT: usize = 5;

/// A asks, and B says yes or no. B has a block that knows `p`, with a variable `x` in 0..2.
#[derive(Clone)]
struct Talk {
    terms: Terms,
    agents: AgentSystem,
    moves: Vec<Move>,
    states: Vec<Formula>,
    axioms: Vec<Formula>,
    schemas: Vec<Schema>,
    has_protocol: bool,
    p: Formula,
    q: Formula,
}

impl Talk {
    fn new() -> Self {
        let mut terms = Terms::default();
        let [asked, agreed, refused, p, q] =
            ["asked", "agreed", "refused", "p", "q"].map(|name| terms.atom(name));
        let actions = [
            ("A", "ask", "B"),
            ("B", "yes", "A"),
            ("B", "no", "A"),
            ("B", "think", ""),
            ("B", "not-understood", "A"),
            ("B", "chat", "A"),
        ]
        .map(|(from, name, to)| {
            let receivers: Vec<_> = (!to.is_empty()).then(|| terms.symbol(to)).into_iter().collect();
            let action = Action {
                performer: Some(terms.symbol(from)),
                name: terms.symbol(name),
                arguments: receivers.iter().copied().map(Argument::Name).collect(),
            };
            let program = terms.program(ProgramNode::Action(action));
            AgentAction {
                program,
                receivers,
                precondition: TRUE,
                is_not_understood: name == "not-understood",
            }
        });
        let start = terms.and([!asked, !agreed, !refused]);
        let moves = [
            (ASK, start, asked, vec![]),
            (YES, asked, agreed, vec![asked]),
            (NO, asked, refused, vec![asked]),
        ]
        .map(|(action, guard, entered, leaves)| Move {
            action: actions[action].program,
            guard,
            enters: vec![entered],
            leaves,
        });
        let agents = AgentSystem {
            blocks: vec![Block { agent: terms.symbol("B"), is_enforced: false, knows: vec![p] }],
            variables: vec![Variable { block: B, values: vec![0, 1, 2] }],
            actions: actions.into(),
            closed: Some(terms.any([agreed, refused])),
            ..AgentSystem::default()
        };
        Self {
            terms,
            agents,
            moves: moves.into(),
            states: vec![asked, agreed, refused],
            axioms: Vec::new(),
            schemas: Vec::new(),
            has_protocol: true,
            p,
            q,
        }
    }

    fn action(&self, action: usize) -> Program {
        self.agents.actions[action].program
    }

    fn command(mut self, trigger: Trigger, guard: Formula, action: Option<usize>) -> Self {
        self.agents.commands.push(Command { block: B, trigger, guard, action, assignments: Vec::new() });
        self
    }

    fn answering(self, guard: Formula, action: usize) -> Self {
        let trigger = Trigger::Message(self.action(ASK));
        self.command(trigger, guard, Some(action))
    }

    /// Makes the last command set `x` to `constant + factor * x`.
    fn setting(mut self, constant: i128, factor: i8) -> Self {
        self.agents.commands.last_mut().unwrap().assignments.push(Assignment {
            variable: 0,
            value: Value::Number(Sum { constant, summands: vec![Summand { variable: 0, factor }] }),
        });
        self
    }

    fn enforced(mut self) -> Self {
        self.agents.blocks[B].is_enforced = true;
        self
    }

    fn needing(mut self, action: usize, precondition: Formula) -> Self {
        self.agents.actions[action].precondition = precondition;
        self
    }

    fn fact(&mut self, fact: DefinedAtom) -> Formula {
        let atom = self.terms.atom(&format!("{fact:?}"));
        self.agents.defined_atoms.insert(atom, fact);
        atom
    }

    fn x_is(&mut self, value: i128) -> Formula {
        self.fact(DefinedAtom::Sign(
            Sum { constant: -value, summands: vec![Summand { variable: 0, factor: 1 }] },
            [false, true, false],
        ))
    }

    fn due(&mut self, action: usize) -> Formula {
        self.fact(DefinedAtom::Due(self.action(action)))
    }

    fn theory(&self, goal: Formula) -> Option<Theory> {
        let Self { mut terms, mut agents, moves, states, axioms, schemas, has_protocol, .. } = self.clone();
        agents.claims.push(goal);
        let system = System::new(&mut terms, states, moves, Vec::new()).unwrap();
        Theory::new(terms, axioms, schemas)
            .unwrap()
            .with_system(has_protocol.then_some(system))
            .with_agents(agents)
            .ok()
    }

    fn judge(&self, goal: Formula) -> Result<bool, SystemError> {
        let theory = self.theory(goal).unwrap();
        Ok(theory.model_checker(&mut theory.terms().clone(), goal, &|| false)?.judge()?.is_ok())
    }

    fn holds(&self, goal: Formula) -> bool {
        self.judge(goal).unwrap()
    }

    fn reaches(&mut self, all: &[Formula]) -> bool {
        let together = self.terms.and(all);
        !self.holds(!together)
    }

    fn can(&mut self, action: usize) -> Formula {
        self.terms.diamond(self.action(action), TRUE)
    }

    fn has(&self, property: Property) -> bool {
        let mut talk = self.clone();
        let atom = talk.fact(DefinedAtom::Property(property));
        talk.holds(atom)
    }

    /// The initials of those that hold: fits, covers, conforms (k), exhaustive, deterministic, competent (m), robust.
    fn profile(&self) -> String {
        let all = [
            ('f', Fits(B)),
            ('c', Covers(B)),
            ('k', Conforms(B)),
            ('e', Exhaustive(B)),
            ('d', Deterministic(B)),
            ('m', Competent(B)),
            ('r', Robust(B)),
        ];
        all.into_iter().filter(|entry| self.has(entry.1)).map(|entry| entry.0).collect()
    }

    fn size(&self, scenario: Scenario) -> u32 {
        self.theory(TRUE).unwrap().stepper(scenario).unwrap().graph(&|| false).unwrap().size()
    }
}

fn decided() -> Talk {
    let talk = Talk::new();
    let p = talk.p;
    talk.answering(p, YES).answering(!p, NO)
}

#[test]
fn a_reply_becomes_due_and_then_happens_once() {
    let mut talk = decided();
    let ([asked, agreed, refused], p) = (talk.states[..].try_into().unwrap(), talk.p);
    let (due, can, done) = (talk.due(YES), talk.can(YES), talk.terms.formula(Node::Done(talk.action(YES))));
    assert_eq!(
        [Scenario::Whole, Scenario::Protocol, Scenario::Alone(B), Scenario::Responses(B)]
            .map(|scenario| talk.size(scenario)),
        [6, 4, 6, 6]
    );
    for (formulas, is_reached) in [
        (&[asked, p, due, can, !done][..], true),
        (&[agreed, done], true),
        (&[refused, !p], true),
        (&[asked, p, !due], false),
        (&[due, !can], false),
        (&[can, !due], false),
        (&[agreed, due], false),
        (&[agreed, !done], false),
        (&[agreed, asked], false),
        (&[refused, p], false),
    ] {
        assert_eq!(talk.reaches(formulas), is_reached, "{formulas:?}");
    }
}

#[test]
fn atoms_take_every_value_that_the_propositional_axioms_allow() {
    let mut talk = decided();
    let (p, q, r) = (talk.p, talk.q, talk.terms.atom("r"));
    talk.axioms = vec![talk.terms.any([!p, r]), talk.terms.any([!r, q])];
    assert_eq!(
        [[p, q], [p, !q], [!p, q], [!p, !q]].map(|values| talk.reaches(&values)),
        [true, false, true, true]
    );
    assert!(talk.reaches(&[talk.states[0]]));
    let theory = talk.theory(TRUE).unwrap();
    let proved =
        theory.model_checker(&mut theory.terms().clone(), TRUE, &|| false).unwrap().judge().unwrap().unwrap();
    assert_eq!(Vec::from_iter(proved.laws().iter().copied()), [Law::Axiom(0), Law::Axiom(1)]);
    // The model does not vary `r`, so it cannot answer for it.
    assert!(theory.model_checker(&mut theory.terms().clone(), r, &|| false).is_err());
    assert!(theory.model_checker(&mut talk.terms, TRUE, &|| false).is_err());
    assert!(matches!(
        talk.theory(TRUE).unwrap().stepper(Scenario::Whole).unwrap().graph(&|| true),
        Err(SystemError::Unfinished(_))
    ));
}

#[test]
fn an_agent_knows_what_it_sees_and_no_more() {
    let mut talk = decided()
        .command(Trigger::Start, TRUE, None)
        .setting(1, 0)
        .command(Trigger::Start, TRUE, None)
        .setting(2, 0);
    let (p, q, asked, one, due) = (talk.p, talk.q, talk.states[0], talk.x_is(1), talk.due(YES));
    for (agent, fact, is_seen) in [
        ("B", p, true),
        ("B", one, true),
        ("B", asked, true),
        ("B", due, true),
        ("B", q, false),
        ("A", asked, true),
        ("A", p, false),
        ("A", one, false),
        ("A", due, false),
    ] {
        let view = talk.terms.action(&format!("view of {agent}"));
        talk.agents.views.insert(view, talk.terms.symbol(agent));
        let alike = talk.terms.program(ProgramNode::Star(view));
        let knows = talk.terms.boxed(alike, fact);
        assert_eq!(talk.reaches(&[fact, !knows]), !is_seen, "{agent} {fact:?}");
    }
}

#[test]
fn a_when_command_waits_for_the_replies_and_keeps_its_range() {
    let mut talk = decided();
    let (two, due, thinks, first) =
        (talk.x_is(2), talk.due(NO), talk.can(THINK), talk.fact(DefinedAtom::Initial));
    let mut counting = talk.clone().command(Trigger::When, !two, Some(THINK)).setting(1, 1);
    assert!(counting.reaches(&[two]) && counting.reaches(&[first, thinks]) && counting.reaches(&[due, !two]));
    assert!(
        !counting.reaches(&[due, thinks])
            && !counting.reaches(&[two, thinks])
            && !counting.reaches(&[first, two])
    );
    let mut mirroring = talk.clone().command(Trigger::When, TRUE, Some(THINK)).setting(2, -1);
    let one = mirroring.x_is(1);
    assert!(mirroring.reaches(&[two]) && !mirroring.reaches(&[one]));
    assert!(matches!(
        talk.command(Trigger::When, TRUE, Some(THINK)).setting(1, 1).judge(TRUE),
        Err(SystemError::OutOfRange(_))
    ));
}

#[test]
fn a_choice_of_actions_is_just_those() {
    let mut talk = decided();
    let choice = talk.terms.program(ProgramNode::Choice([talk.action(ASK), talk.action(NO)].into()));
    let (can, yes, no) = (talk.terms.diamond(choice, TRUE), talk.due(YES), talk.due(NO));
    assert!(!talk.reaches(&[yes, can]) && !talk.reaches(&[no, !can]));
    let attitude = talk.terms.formula(Node::Believes(talk.agents.blocks[B].agent, TRUE));
    assert!(talk.judge(attitude).is_err());
}

#[test]
fn an_illegal_action_happens_unless_its_agent_is_enforced() {
    for trigger in [Trigger::When, Trigger::Start] {
        let mut rude = Talk::new().command(trigger, TRUE, Some(YES));
        let (start, can) = (rude.moves[ASK].guard, rude.can(YES));
        let stays = rude.terms.diamond(rude.action(YES), start);
        assert!(rude.reaches(&[start, stays]) && !rude.enforced().reaches(&[start, can]));
    }
    let mut late = Talk::new().answering(TRUE, YES).enforced();
    late.moves.push(Move {
        action: late.action(ASK),
        guard: late.states[0],
        enters: vec![late.states[2]],
        leaves: vec![late.states[0]],
    });
    let due = late.due(YES);
    assert!(late.reaches(&[due]) && !late.reaches(&[late.states[2], due]));
}

#[test]
fn each_kind_of_conformance_has_a_near_miss() {
    let mut base = Talk::new();
    let (p, q, zero, one, asked) = (base.p, base.q, base.x_is(0), base.x_is(1), base.states[0]);
    let (never, a, b, ask) =
        (base.terms.and([p, !p]), base.terms.symbol("A"), base.terms.symbol("B"), base.terms.symbol("ask"));
    let replying = base.clone().answering(p, YES).answering(!p, NO);
    let protesting = |from| replying.clone().command(Trigger::Illegal(from), TRUE, Some(PROTEST));
    let with_axiom = |talk: Talk| Talk { axioms: vec![p], ..talk };
    for (talk, profile) in [
        (replying.clone(), "fckedm"),
        (protesting(None), "fckedmr"),
        (protesting(Some(a)), "fckedmr"),
        (protesting(Some(b)), "fckedm"),
        (replying.clone().command(Trigger::Illegal(None), p, Some(PROTEST)), "fckedm"),
        (replying.clone().command(Trigger::Illegal(None), TRUE, Some(THINK)), "fckedm"),
        (base.clone().answering(p, YES).command(Trigger::Illegal(None), TRUE, Some(PROTEST)), "fkd"),
        (base.clone(), "fkd"),
        (base.clone().answering(p, YES), "fkd"),
        (with_axiom(base.clone().answering(p, YES)), "fcked"),
        (base.clone().command(Trigger::Name(ask), TRUE, Some(NO)), "fcked"),
        (base.clone().answering(TRUE, YES).answering(p, YES), "fcked"),
        (base.clone().answering(TRUE, YES).answering(p, NO), "fckem"),
        (base.clone().answering(zero, YES), "fked"),
        (replying.clone().answering(never, CHAT), "ckedm"),
        (replying.clone().answering(p, CHAT), "cm"),
        (replying.clone().answering(p, CHAT).enforced(), "ckedm"),
        (replying.clone().answering(p, PROTEST), "cm"),
        (replying.clone().answering(p, THINK), "fkm"),
        (replying.clone().needing(YES, q), "fkdm"),
        (replying.clone().needing(YES, p), "fckedm"),
        (replying.clone().needing(YES, one), "fkd"),
        (base.clone().command(Trigger::When, asked, Some(YES)), "ked"),
        (base.clone().answering(TRUE, THINK).command(Trigger::When, asked, Some(YES)), "ked"),
        (
            base.clone().command(Trigger::When, asked, Some(YES)).command(Trigger::When, asked, Some(THINK)),
            "kd",
        ),
        (replying.clone().command(Trigger::When, TRUE, Some(THINK)), "fckedm"),
        (replying.clone().command(Trigger::Start, TRUE, Some(YES)), "cdm"),
    ] {
        assert_eq!(talk.profile(), profile, "{:?} {:?}", talk.agents.commands, talk.agents.blocks);
    }
}

#[test]
fn an_agent_that_may_open_must_do_so_at_the_start() {
    let mut talk = Talk::new();
    talk.moves = vec![Move { guard: talk.moves[ASK].guard, ..talk.moves[YES].clone() }];
    assert_eq!(talk.profile(), "fkd");
    assert_eq!(talk.command(Trigger::Start, TRUE, Some(YES)).profile(), "fckedmr");
}

#[test]
fn a_protocol_is_shallow_if_its_last_action_decides() {
    let mut talk = Talk::new();
    assert!(talk.has(Shallow));
    talk.moves.push(Move { action: talk.action(NO), ..talk.moves[YES].clone() });
    assert!(talk.has(Shallow));
    assert!(
        !Talk { agents: AgentSystem { closed: Some(talk.states[1]), ..talk.agents.clone() }, ..talk.clone() }
            .has(Shallow)
    );
    talk.moves.push(Move {
        action: talk.action(THINK),
        guard: talk.states[1],
        enters: Vec::new(),
        leaves: Vec::new(),
    });
    assert!(!talk.has(Shallow));
}

#[test]
fn reply_rules_are_well_formed_but_for_each_slip() {
    let ([ask, yes, no, think], start, stop) =
        ([ASK, YES, NO, THINK].map(Signal::Action), Signal::Start, Signal::Stop);
    for (rules, wanted) in [
        (vec![(start, ask), (ask, yes), (yes, stop)], [true; 4]),
        (vec![(ask, yes), (yes, ask)], [false, true, true, true]),
        (vec![(start, ask), (ask, start)], [false, true, true, true]),
        (vec![(start, ask), (ask, yes)], [true, false, true, true]),
        (vec![(start, ask), (ask, stop), (no, stop)], [true, false, true, true]),
        (vec![(start, yes), (yes, no), (no, stop)], [true, true, false, true]),
        (vec![(start, ask), (ask, think), (think, stop)], [true, true, false, true]),
        (vec![(start, think), (think, ask), (ask, stop)], [true, true, false, true]),
        (vec![(start, ask), (ask, stop), (ask, stop)], [true, true, true, false]),
    ] {
        let mut talk = Talk::new();
        talk.agents.replies =
            rules.iter().map(|&(trigger, reply)| ReplyRule { trigger, replies: vec![reply] }).collect();
        assert_eq!(
            [Initiated, Matching, Alternating, DistinctTriggers].map(|property| talk.has(property)),
            wanted,
            "{rules:?}"
        );
    }
}

#[test]
fn a_system_must_be_well_formed() {
    let spoilers: [fn(&mut AgentSystem); 8] = [
        |agents| agents.commands[0].action = Some(ASK),
        |agents| agents.commands[0].block = 1,
        |agents| (agents.commands[0].trigger, agents.commands[0].action) = (Trigger::When, None),
        |agents| agents.commands[0].assignments.push(Assignment { variable: 1, value: Value::Truth(TRUE) }),
        |agents| agents.variables[0].values.clear(),
        |agents| agents.variables[0].values = vec![0, 0],
        |agents| agents.actions.push(agents.actions[0].clone()),
        |agents| agents.actions.truncate(NO),
    ];
    for (at, spoil) in spoilers.into_iter().enumerate() {
        let mut talk = Talk::new().answering(TRUE, YES);
        spoil(&mut talk.agents);
        assert!(talk.theory(TRUE).is_none(), "{at}");
    }
}

#[test]
fn a_state_may_take_several_words() {
    let mut talk = Talk::new();
    talk.agents.variables = vec![Variable { block: B, values: (0..5).collect() }; 50];
    let values = (0..50).map(|variable| Assignment {
        variable,
        value: Value::Number(Sum { constant: variable as i128 % 5, summands: Vec::new() }),
    });
    talk = talk.answering(TRUE, YES);
    talk.agents.commands[0].assignments = values.collect();
    let each = (0..50).map(|variable| {
        talk.fact(DefinedAtom::Sign(
            Sum { constant: -(variable as i128 % 5), summands: vec![Summand { variable, factor: 1 }] },
            [false, true, false],
        ))
    });
    let each: Vec<Formula> = each.collect();
    let (all, agreed) = (talk.terms.and(each), talk.states[1]);
    assert!(talk.reaches(&[agreed, all]) && !talk.reaches(&[agreed, !all]));
}

#[test]
fn no_variable_is_split_between_words_and_no_state_is_counted_twice() {
    for padding in 0..3 {
        let mut talk = Talk::new();
        talk.agents.variables = vec![Variable { block: B, values: (0..8).collect() }; 50];
        talk.agents.variables[1..=padding].fill(Variable { block: B, values: vec![0, 7] });
        let (bottom, top) = (talk.x_is(0), talk.x_is(7));
        talk = talk.command(Trigger::When, !top, Some(THINK)).setting(1, 1);
        talk = talk.command(Trigger::When, !bottom, Some(THINK)).setting(-1, 1).command(
            Trigger::Start,
            TRUE,
            None,
        );
        let seven = |variable| Assignment {
            variable,
            value: Value::Number(Sum { constant: 7, summands: Vec::new() }),
        };
        talk.agents.commands[2].assignments = (1..50).map(seven).collect();
        let sum = Sum {
            constant: -7 * 49,
            summands: (1..50).map(|variable| Summand { variable, factor: 1 }).collect(),
        };
        let all_seven = talk.fact(DefinedAtom::Sign(sum, [false, true, false]));
        assert!(talk.holds(all_seven));
        assert_eq!(talk.size(Scenario::Whole), 2 * 2 * 8);
    }
}

#[test]
fn step_is_any_step_and_a_choice_of_views_is_no_step() {
    let mut talk = decided();
    let (step, asked, p) = (talk.terms.program(ProgramNode::Step), talk.states[0], talk.p);
    let stuck = talk.terms.boxed(step, Formula::FALSE);
    assert!(!talk.reaches(&[asked, stuck]) && talk.reaches(&[talk.states[1], stuck]));
    let views = ["A", "B"].map(|agent| {
        let view = talk.terms.action(&format!("view of {agent}"));
        talk.agents.views.insert(view, talk.terms.symbol(agent));
        view
    });
    let either = talk.terms.program(ProgramNode::Choice(views.into()));
    let both_know = talk.terms.boxed(either, p);
    assert!(talk.reaches(&[p, !both_know]));
}

#[test]
fn an_input_is_a_message_to_the_agent_or_a_step_that_opens_a_move() {
    let with_step_of_a = |is_to_b: bool, opens: bool| {
        let mut talk = decided();
        let receivers = Vec::from_iter(is_to_b.then(|| talk.terms.symbol("B")));
        let (performer, name) = (Some(talk.terms.symbol("A")), talk.terms.symbol("nudge"));
        let arguments = receivers.iter().copied().map(Argument::Name).collect();
        let action = talk.terms.program(ProgramNode::Action(Action { performer, name, arguments }));
        talk.agents.actions.push(AgentAction {
            program: action,
            receivers,
            precondition: TRUE,
            is_not_understood: false,
        });
        let guard = talk.moves[if opens { ASK } else { YES }].guard;
        talk.moves.push(Move { action, guard, ..talk.moves[ASK].clone() });
        talk.has(Covers(B))
    };
    assert!(with_step_of_a(false, false));
    assert!(!with_step_of_a(true, false) && !with_step_of_a(false, true));
}

#[test]
fn a_system_does_not_outlive_its_protocol() {
    assert!(decided().theory(TRUE).unwrap().with_system(None).system().is_none());
}

#[test]
fn only_the_first_states_are_initial() {
    let mut talk = decided();
    let (first, start, p) = (talk.fact(DefinedAtom::Initial), talk.moves[ASK].guard, talk.p);
    assert!(talk.reaches(&[first, p]) && talk.reaches(&[first, !p]));
    assert!(!talk.reaches(&[first, !start]) && !talk.reaches(&[!first, start]));
}

#[test]
fn a_move_that_was_open_already_is_not_opened_again() {
    let mut talk = Talk::new().answering(TRUE, YES);
    talk.moves.truncate(NO);
    let action = Action { performer: None, name: talk.terms.symbol("tick"), arguments: Default::default() };
    let action = talk.terms.program(ProgramNode::Action(action));
    talk.agents.actions.push(AgentAction {
        program: action,
        receivers: Vec::new(),
        precondition: TRUE,
        is_not_understood: false,
    });
    talk.moves.push(Move { action, guard: talk.states[0], enters: Vec::new(), leaves: Vec::new() });
    assert!(talk.has(Covers(B)));
}

#[test]
fn a_hostile_partner_sends_illegally_just_what_is_not_offered() {
    let theory = Talk::new().answering(TRUE, YES).theory(TRUE).unwrap();
    let mut stepper = theory.stepper(Scenario::Hostile(B)).unwrap();
    let graph = stepper.graph(&|| false).unwrap();
    for world in 0..graph.size() {
        let mut is_stray = false;
        let mut visit = |event: &Event, _: &[u64]| {
            is_stray |= (event.action, event.legality) == (Some(ASK), Legality::Illegal);
            Ok(false)
        };
        stepper.events(Some(graph.state(world)), &|| false, &mut visit).unwrap();
        assert_eq!(is_stray, !theory.system().unwrap().offered(graph.state(world)).contains(&ASK));
    }
}

#[test]
fn covers_varies_the_due_replies_that_a_guard_reads() {
    let mut talk = Talk::new().command(Trigger::Start, TRUE, Some(THINK));
    let (thinking, agreeing, p) = (talk.due(THINK), talk.due(YES), talk.p);
    assert!(!talk.clone().answering(!thinking, YES).has(Covers(B)));
    assert!(talk.clone().answering(!thinking, YES).answering(thinking, NO).has(Covers(B)));
    assert!(!talk.clone().answering(!thinking, YES).answering(p, NO).has(Covers(B)));
    assert!(!talk.answering(!agreeing, YES).has(Covers(B)), "a reply that was due already is not enabled");

    let mut opening = Talk::new();
    opening.moves = vec![Move { guard: opening.moves[ASK].guard, ..opening.moves[YES].clone() }];
    let agreeing = opening.due(YES);
    assert!(
        opening.command(Trigger::Start, !agreeing, Some(YES)).has(Covers(B)),
        "nothing is due at the start"
    );
}

#[test]
fn without_a_protocol_every_message_is_an_input() {
    let mut talk = Talk { has_protocol: false, ..Talk::new() };
    let (p, one, never_sent) = (talk.p, talk.x_is(1), Trigger::Name(talk.terms.symbol("hello")));
    let is_deterministic = |talk: Talk| talk.has(Deterministic(B));
    let agreeing = talk.clone().answering(p, YES);
    assert!(is_deterministic(agreeing.clone().answering(!p, NO)));
    assert!(!is_deterministic(agreeing.clone().answering(TRUE, NO)));
    assert!(is_deterministic(agreeing.clone().answering(TRUE, NO).needing(ASK, !p)));
    assert!(is_deterministic(agreeing.clone().answering(one, NO)));
    assert!(!is_deterministic(agreeing.answering(one, NO).command(never_sent, TRUE, None).setting(1, 0)));
    assert!(!is_deterministic(talk.clone().command(never_sent, p, Some(YES)).command(
        never_sent,
        p,
        Some(NO)
    )));

    let unlisted = Trigger::Message(talk.terms.action("unlisted"));
    let goal = talk.fact(DefinedAtom::Property(Deterministic(B)));
    assert!(talk.command(unlisted, TRUE, Some(YES)).judge(goal).is_err());
}

#[test]
fn a_range_is_kept_under_a_claim_that_needs_no_state() {
    let mut talk = decided();
    let (p, two, shallow) = (talk.p, talk.x_is(2), talk.fact(DefinedAtom::Property(Shallow)));
    let (guarded, unguarded) = (talk.terms.and([p, !two]), talk.terms.any([p, !two]));
    for (trigger, guard, needs_states, is_in_range) in [
        (Trigger::When, guarded, false, true),
        (Trigger::When, unguarded, true, false),
        (Trigger::Start, TRUE, true, true),
    ] {
        let counting = talk.clone().command(trigger, guard, Some(THINK)).setting(1, 1);
        assert_eq!(counting.theory(shallow).unwrap().system().unwrap().may_leave_range(), needs_states);
        assert_eq!(matches!(counting.judge(shallow), Err(SystemError::OutOfRange(_))), !is_in_range);
    }
}

#[test]
fn a_schema_without_parameters_limits_the_atoms_like_an_axiom() {
    let mut talk = decided();
    let (p, q) = (talk.p, talk.q);
    talk.schemas = vec![Schema { parameters: Vec::new(), body: p }];
    assert!(talk.holds(p) && !talk.holds(q));
}

#[test]
fn an_atom_is_constrained_if_a_chain_of_laws_ties_it_to_one_that_needs_search() {
    let mut talk = decided();
    let (p, q, r, b) = (talk.p, talk.q, talk.terms.atom("r"), talk.terms.symbol("B"));
    let (believed, variable) =
        (talk.terms.formula(Node::Believes(b, r)), talk.terms.formula(Node::Variable(0)));
    let test = talk.terms.program(ProgramNode::Test(q));
    let (named, p_or_q, q_or_r) =
        (talk.terms.formula(Node::Done(test)), talk.terms.any([p, q]), talk.terms.any([q, r]));
    let open = Schema { parameters: vec![Parameter::Fact(variable)], body: talk.terms.any([variable, p]) };
    for (axioms, schemas, constrained) in [
        (vec![p_or_q, q_or_r], vec![], None),
        (vec![p_or_q, believed], vec![], Some(vec![])),
        (vec![p_or_q, believed, q_or_r], vec![], Some(vec![p, q])),
        (vec![named], vec![], Some(vec![q])),
        (vec![], vec![open], Some(vec![p])),
    ] {
        let theory = Talk { axioms, schemas, ..talk.clone() }.theory(q).unwrap();
        assert_eq!(theory.system().unwrap().constrained_atoms(), constrained);
    }
}

/// The theory has the axiom `p & B q`, and this is evidence that `p` holds and `q` is open.
struct Evidence {
    theory: Theory,
    terms: Terms,
    p: Formula,
    q: Formula,
}

impl Evidence {
    fn new() -> Self {
        let mut talk = decided();
        let (p, q) = (talk.p, talk.q);
        let believed = talk.terms.formula(Node::Believes(talk.agents.blocks[B].agent, q));
        talk.axioms = vec![talk.terms.and([p, believed])];
        let theory = talk.theory(q).unwrap();
        Self { terms: theory.terms().clone(), theory, p, q }
    }

    fn possible(&mut self, literals: &[Formula]) -> AllowedValuation {
        let beliefs = vec![(self.terms.symbol("B"), 0)];
        let root = literals.iter().copied().filter(|literal| !literal.is_negated()).collect();
        let world = |atoms| ModelWorld { atoms, beliefs: beliefs.clone(), ..ModelWorld::default() };
        let model = Model {
            worlds: vec![world(root), world(vec![self.p, self.q])],
            sets: vec![vec![1]],
            listed: None,
        };
        let goal = !self.terms.and(literals);
        let possible = self.theory.refute(&mut self.terms, goal, &model, &[], &|| false).unwrap();
        AllowedValuation { literals: literals.to_vec(), possible }
    }

    fn cover(&mut self, valuations: &[AllowedValuation]) -> Proved {
        let goal = self.terms.one_valuation_of(valuations.iter().map(|valuation| &valuation.literals[..]));
        let mut proof = vec![Step::Axiom(0), Step::Split { formula: self.theory.axioms()[0], conjunct: 0 }];
        for (conjunct, valuation) in valuations.iter().enumerate() {
            proof.push(Step::Join(self.terms.and(&valuation.literals[..])));
            proof.extend((valuations.len() > 1).then_some(Step::Split { formula: !goal, conjunct }));
        }
        proof.push(Step::Resolve { clause: [goal].into(), premises: (0..proof.len() as u32).collect() });
        self.theory.prove(&mut self.terms, goal, &proof, &|| false).unwrap()
    }

    fn holds(&self, goal: Formula) -> Result<bool, SystemError> {
        Ok(self.theory.model_checker(&mut self.theory.terms().clone(), goal, &|| false)?.judge()?.is_ok())
    }
}

#[test]
fn constrained_atoms_need_verdicts_both_ways() {
    let mut evidence = Evidence::new();
    let (p, q) = (evidence.p, evidence.q);
    let both = [evidence.possible(&[p, q]), evidence.possible(&[p, !q])];
    let cover = evidence.cover(&both);
    let partial = [evidence.possible(&[p])];
    let partial_cover = evidence.cover(&partial);
    let invented =
        [both[0].clone(), AllowedValuation { possible: both[0].possible.clone(), ..both[1].clone() }];

    let Evidence { theory, terms, .. } = &mut evidence;
    let wrong = Err(Rejection::WrongConclusion);
    assert_eq!(theory.settle_valuations(terms, &both[..1], &cover), wrong, "one is left out without proof");
    assert_eq!(theory.settle_valuations(terms, &invented, &cover), wrong, "one has no model");
    assert_eq!(theory.settle_valuations(&mut terms.clone(), &both, &cover), wrong, "the terms are others");
    assert_eq!(theory.settle_valuations(terms, &partial, &partial_cover), Err(Rejection::UnsettledAtoms));
    assert!(matches!(evidence.holds(p), Err(SystemError::Rejected(Rejection::UnsettledAtoms))));

    evidence.theory.settle_valuations(&mut evidence.terms, &both, &cover).unwrap();
    assert_eq!([p, q, !q].map(|goal| evidence.holds(goal).unwrap()), [true, false, false]);
}

#[test]
fn the_verdicts_of_a_theory_with_other_axioms_settle_nothing() {
    let mut evidence = Evidence::new();
    let (p, q) = (evidence.p, evidence.q);
    let only = [evidence.possible(&[p, q])];
    let stronger = Theory::new(evidence.theory.terms().clone(), vec![p, q], Vec::new()).unwrap();
    let goal = evidence.terms.and([p, q]);
    let conclusion = Step::Resolve { clause: [goal].into(), premises: [0, 1, 2].into() };
    let proof = [Step::Axiom(0), Step::Axiom(1), Step::Join(goal), conclusion];
    let cover = stronger.prove(&mut evidence.terms, goal, &proof, &|| false).unwrap();
    assert_eq!(
        evidence.theory.settle_valuations(&mut evidence.terms, &only, &cover),
        Err(Rejection::WrongConclusion)
    );
}
