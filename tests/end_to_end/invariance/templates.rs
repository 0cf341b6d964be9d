//! The three kinds of generated theory: plain logic, a protocol, and a system of agents.

use super::generator::Generator;
use super::term::Sort::{self, *};
use super::theory::Theory;

pub const CLAIM_COUNT: usize = 6;

pub fn theory(seed: u64) -> Theory {
    let mut generator = Generator::new(seed);
    vocabulary(&mut generator);
    match seed % 4 {
        0 | 1 => logic(&mut generator),
        2 => protocol(&mut generator),
        _ => system(&mut generator),
    }
    generator.finish()
}

fn connectives(generator: &mut Generator, sort: Sort) {
    let templates = [
        "!$X",
        "($X & $X)",
        "($X | $X)",
        "($X -> $X)",
        "(forall i in $Group: $X)",
        "(exists i in $Group: $X)",
    ];
    for template in templates {
        generator.allow(sort, &[&template.replace('X', &format!("{sort:?}"))]);
    }
}

/// Every message passes between `M` and members of `G`, so that none goes to its sender.
fn vocabulary(generator: &mut Generator) {
    generator.declare(&["param ^n = 2", "agents ^M", "agents ^G = {^c1, ^c2, ^c3}", "agents ^Single = {c1}"]);
    generator.declare(&[
        "atoms ^p",
        "atoms ^q",
        "atoms ^friend(G)",
        "atoms ^level(1..n)",
        "actions ^a",
        "actions ^b",
    ]);
    generator.allow(Number, &["1", "n", "(3 - $Number)"]);
    generator.allow(Agent, &["c1", "c1", "c2", "c3"]);
    generator.allow(
        Group,
        &["G", "Single", "{$Agent}", "{$Agent, $Agent}", "(G - {$Agent})", "($Group + $Group)"],
    );
    generator.allow(Party, &["$Agent", "$Group"]);
    generator.allow(Action, &["a", "b"]);
    generator.allow(Fact, &["p", "p", "q", "friend", "friend($Party)", "friend($Party)", "level($Number)"]);
    generator.allow(Fact, &["one-of($Fact, $Fact)", "none-of($Fact, $Fact)", "(exists k in 1..n: $Fact)"]);
    connectives(generator, Fact);
    generator.define(2, &[Number, Agent, Group, Group, Fact, Fact], &[Number, Agent, Group, Party]);
    generator.declare(&["message i.^tell(j, A: formula) requires B_@i A ensures B_@j A"]);
    generator.declare(&["act i.^call(Y: group) requires friend(Y) ensures E_@Y p"]);
    generator.allow(Message, &["M.tell($Party, $Fact)", "@$Party.tell(M, $Fact)"]);
    generator.allow(Formula, &["$Fact", "$Fact", "B_@$Party $Formula", "E_@$Group $Formula", "B_M $Fact"]);
    connectives(generator, Formula);
}

const SCHEMAS: [(&str, &str); 13] = [
    ("(i: agent)", "q -> $Formula"),
    ("(i, j)", "i != j & friend(i) -> B_@j p"),
    ("(Y: group)", "friend(Y) -> $Fact"),
    ("(Y: group)", "q -> forall j in Y: friend(j)"),
    ("(Y: group)", "friend(Y) -> forall j in G - Y: B_@j p"),
    ("(i: agent, A: formula)", "I_@i A -> !B_@i A"),
    ("(i: agent, A: formula)", "forall j in G - {i}: [i.tell(j, A)]B_@j A"),
    ("(A: formula)", "[M.tell(c1, A | q)]false"),
    ("(i: agent, x: action)", "p -> [@i.x]p"),
    ("(P: program)", "done(P) -> q"),
    ("(m: message)", "<m>true -> FP(m)"),
    ("(m: message)", "[m]RE(m)"),
    ("(m: message)", "[m]E_{receiver(m)} p"),
];

fn logic(generator: &mut Generator) {
    // These names stand in no claim, so an import keeps them to itself.
    generator.declare(&["atoms ^secret", "agents ^spy", "actions ^plot"]);
    generator.declare(&["axiom secret & B_spy p & [plot]false"]);
    generator.declare(&["message i.^promise(j, A: formula) ensures <i.tell(G - {i}, A)>true"]);
    generator.allow(Message, &["M.promise($Agent, $Fact)"]);
    generator
        .allow(Program, &["$Action", "@$Party.$Action", "$Message", "$Message", "M.call($Group)", "null"]);
    generator.allow(
        Program,
        &["($Program; $Program)", "($Program + $Program)", "(($Fact)?)", "(any i in $Group: $Program)"],
    );
    generator
        .allow(Formula, &["[$Program]$Formula", "<$Program>$Formula", "done($Program)", "I_@$Agent $Fact"]);
    generator.allow(Formula, &["FP($Message)", "RE($Message)", "FP(M.call($Group))", "($Agent in $Group)"]);
    generator.define(
        3,
        &[Message, Program, Formula, Formula],
        &[Number, Agent, Group, Action, Fact, Message, Program],
    );
    generator.assume("axiom", "p -> $Formula");
    for number in 0..2 {
        let (parameters, body) = generator.pick(&SCHEMAS);
        generator.assume(&format!("schema law-{number}{parameters}:"), body);
    }
    // This holds only for a claim that, with the declarations, names the pair of `c1` and `c3`.
    generator.declare(&[
        "atoms ^paired",
        "schema pair(m: message): c1 in {sender(m)} & c3 in {sender(m)} & !(c2 in {sender(m)}) -> paired",
    ]);
    generator.declare(&["atoms ^news", "agents ^guest", "actions ^visit"]);
    generator.claim_an_expansion(Formula);
    generator.claim_instance_of_a_law();
    generator.claim_instance_of_a_law();
    let implication = generator.pick(&["$Formula -> $Formula", "$Formula -> [{c1, c3}.tell(M, p)]$Formula"]);
    generator.claim(implication);
    let about_a_group = generator.pick(&["paired", "paired", "paired | [@$Group.tell(M, p)]$Fact"]);
    generator.claim(about_a_group);
    let about_a_late_name = generator.pick(&["news", "B_guest p", "[visit]false", "[$Message]$Formula"]);
    generator.claim(about_a_late_name);
}

fn protocol(generator: &mut Generator) {
    generator.declare(&["states ^asked(G), ^agreed, ^refused, ^answered, closed"]);
    generator
        .declare_one_of(&["rule answered <-> one-of(agreed, refused)", "rule answered <-> agreed | refused"]);
    generator.allow(Guard, &["start", "asked", "asked($Party)", "agreed", "refused", "answered", "closed"]);
    connectives(generator, Guard);
    generator.allow(
        Effect,
        &["agreed", "refused", "closed", "asked($Party)", "(closed & !answered)", "(agreed & asked({}))"],
    );
    let moves = ["M.tell(G, p)", "c1.tell(M, q)", "M.call({c1})", "{c1, c2}.a"];
    generator.allow(Move, &moves);
    generator.allow(Move, &["($Move + $Move)"]);
    generator.define(3, &[Guard, Guard, Effect, Move, Formula], &[Agent, Group, Party]);
    generator.declare(&["rule ^first: start <-> [M.tell(G, p)]asked($Group) | [$Move]$Effect"]);
    generator.declare(&["rule ^second: $Guard <-> [c1.tell(M, q)]$Effect | [M.call({c1})]$Effect"]);
    generator.declare_one_of(&[
        "rule ^third: $Guard <-> [{c1, c2}.a]$Effect & [$Move]$Effect",
        "rule ^third: $Guard <-> [{c1, c2}.a]$Effect | [M.b; $Move]$Effect",
        "rule ^third: forall i in $Group: asked(i) <-> [{c1, c2}.a]$Effect",
    ]);
    generator.declare(&["invariant $Guard | $Guard", "means asked(i): B_@i p", "means answered: B_M $Fact"]);
    generator.allow(Label, &["first", "second", "third"]);
    generator
        .allow(Property, &["($Guard -> [$Move]$Guard)", "($Guard -> <step*>$Guard)", "reachable($Guard)"]);
    generator
        .allow(Property, &["($Guard -> $Formula)", "(asked($Agent) -> B_@$Agent p)", "eventually($Guard)"]);
    generator
        .allow(Property, &["feasible($Label)", "justified($Label)", "well-defined", "can-close", "coherent"]);
    generator.define(2, &[Property], &[Guard, Move, Agent]);
    generator.define_as(Property, Label, "feasible(v)");
    generator.claim_an_expansion(Guard);
    generator.claim_last_macro();
    (2..CLAIM_COUNT).for_each(|_| generator.claim("$Property"));
}

fn system(generator: &mut Generator) {
    generator.declare(&["actions ^ask", "actions ^answer"]);
    generator.allow(Known, &["p", "q", "!$Known", "($Known & $Known)", "($Known | $Known)"]);
    generator.define(2, &[Known], &[Known]);
    generator.declare_one_of(&[
        "axiom p -> $Fact",
        "axiom p & B_M q",
        "schema law(i: agent): friend(i) -> q",
    ]);
    let has_protocol = generator.random.bool();
    if has_protocol {
        generator.declare(&["reply start -> M.ask(c1)", "reply M.ask(c1) -> c1.answer(M) + c1.tell(M, p)"]);
        generator.declare(&["reply c1.answer(M) -> stop"]);
        generator.allow(Situation, &["closed", "legal(c1.answer(M))"]);
        generator
            .allow(Property, &["conforms(c1)", "covers(c1)", "exhaustive(c1)", "well-formed", "terminates"]);
    } else {
        generator.declare(&["agent M var ^sent when !sent do M.ask($Group) set sent = true"]);
        generator.allow(Situation, &["M.sent"]);
    }
    let block = format!(
        "agent i in {} knows p, q var ^busy, ^count in 0..n
           on ask if $Known do i.answer(M) set busy = $Known
           on ask if $Known do i.tell(M, p)
           when busy & count < $Number do i.$Action set count = count + 1",
        if has_protocol { "Single" } else { "{c1, c2}" }
    );
    generator.allowing(Known, &["busy"], |generator| generator.declare(&[&block]));
    generator.allow(
        Situation,
        &["p", "q", "c1.busy", "(c1.count = $Number)", "due(c1.answer(M))", "done(c1.answer(M))"],
    );
    connectives(generator, Situation);
    generator.allow(
        Property,
        &["($Situation -> $Situation)", "($Situation -> K_c1 $Situation)", "reachable($Situation)"],
    );
    generator.allow(Property, &["($Situation -> always($Situation))", "until($Situation, $Situation)"]);
    generator.allow(Property, &["always(does(c1) -> $Situation)", "deterministic(c1)", "sincere(c1)"]);
    generator.define(3, &[Situation, Property], &[Situation, Number]);
    // An atom that is declared this late may take the name of a built-in that a macro uses.
    generator.define_as(Property, Known, "always(does(c1) <-> v)");
    generator.declare(&["atoms ^mood(G)"]);
    generator.claim_an_expansion(Situation);
    generator.allowing(Known, &["mood(c1)"; 8], |generator| generator.claim_last_macro());
    (2..CLAIM_COUNT).for_each(|_| generator.claim("$Property"));
}
