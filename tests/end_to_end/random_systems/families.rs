//! Writes random protocols for a manager and a group of any size. `#` stands for that size.

use fastrand::Rng;

use super::phrases::pick;

/// The text of a theory, without the line that declares its agents.
pub struct Family(String);

impl Family {
    pub fn with_parameter(&self) -> String {
        format!("param n = 2\nagents M, G = c[1..n]\n{}", self.0.replace('#', "n"))
    }

    pub fn with_members(&self, size: u32) -> String {
        let members = Vec::from_iter((1..=size).map(|it| format!("c{it}"))).join(", ");
        format!("agents M, G = {{{members}}}\n{}", self.0.replace('#', &size.to_string()))
    }
}

const HEAD: &str = "actions a0, a1, a2, a3, a4, a5, b0, b1, b2, b3, b4, pass
states talk, s0, s1, s2, closed, busy(G), t0(G), t1(G), t2(G)
rule talk <-> one-of(s0, s1, s2, closed)
rule forall i in G: busy(i) <-> one-of(t0(i), t1(i), t2(i))";

/// Returns a fact about the whole group.
fn census(random: &mut Rng) -> String {
    let state = pick(random, &["t0", "t1", "t1", "t2", "t2"]);
    let forms =
        ["$", "!$", "!$", "$(G)", "count($) >= 2", "count($) <= 1", "count($) < 4", "count($) > # / 2"];
    pick(random, &forms).replace('$', state)
}

fn fairness(random: &mut Rng, choices: &[String]) -> Vec<String> {
    let count = pick(random, &[0, 0, 1, 2, 4]);
    let line = |_| {
        let keyword = pick(random, &["fair", "fair", "strongly-fair", "strongly-fair", "optional"]);
        match (pick(random, choices), pick(random, &["forall", "forall", "any"])) {
            (choice, binder) if choice.starts_with('i') => format!("{keyword} {binder} i in G: {choice}"),
            (choice, _) => format!("{keyword} {choice}"),
        }
    };
    (0..count).map(line).collect()
}

/// `shared` has further facts about the whole state, and `own` about the member `i`.
fn claims(random: &mut Rng, shared: &[&str], own: &[&str], choices: &[String]) -> Vec<String> {
    let forms = [
        "A -> A",
        "A & A -> A",
        "forall i in G: I & A -> A",
        "forall i in G: I -> I | A",
        "forall i in G: forall j in G: i != j & I -> !t2(j) | A",
        "forall i in G: I -> [step*]!I",
        "forall i in G: I -> [P]I",
        "forall i in G: I & A -> <P>true",
        "forall i in G: I -> eventually(closed | I)",
        "forall i in G: I & A -> eventually(I)",
        "forall i in G: I -> unless(I, A)",
        "forall i in G: I -> until(!closed, I)",
        "forall i in G: I -> <step*>(I | closed)",
        "A -> always(A)",
        "start -> eventually(A)",
        "reachable(A & A)",
    ];
    let mut claims =
        vec![pick(random, &["terminates", "terminates", "can-close"]).to_owned(), "deadlock-free".to_owned()];
    for _ in 0..6 {
        let form = pick(random, &forms);
        let filled = form.split_inclusive(['A', 'I', 'P']).map(|piece| {
            let part = match piece.chars().last() {
                Some('A') if random.bool() => census(random),
                Some('A') => {
                    pick(random, &[&["s0", "s1", "s2", "closed", "closed"], shared].concat()).to_owned()
                }
                Some('I') => pick(random, &[&["t0(i)", "t1(i)", "t2(i)"], own].concat()).to_owned(),
                Some('P') => return format!("{}{}", &piece[..piece.len() - 1], pick(random, choices)),
                _ => return piece.to_owned(),
            };
            format!("{}({part})", &piece[..piece.len() - 1])
        });
        claims.push(filled.collect());
    }
    claims.iter().enumerate().map(|(number, claim)| format!("theorem claim-{number}: {claim}")).collect()
}

/// The manager goes through its phases while the members go through theirs, with a counter, a flag each and quorums.
pub fn with_data(seed: u64) -> Family {
    let random = &mut Rng::with_seed(seed);
    let top = random.u32(1..6);
    let mut lines =
        vec![format!("{HEAD}\nvar x in 0..{top}\nvar flag(G)\nrule start <-> [M.a0] (s0 & t0(G))")];
    let (mut moves, at_top) = (Vec::new(), format!("x = {top}"));
    for number in 0..random.usize(2..5) {
        let (from, to) = (number % 3, pick(random, &[number + 1, number + 1, number + 1, number + 1, 0]) % 3);
        let phase = pick(random, &["!closed", "!closed", "s0", "s1", "s2"]);
        let (guard, effect) = match random.u32(..10) {
            0 | 1 => (format!(" & x < {top}"), " & x := x + 1".to_owned()),
            2 => (String::new(), format!(" & x := (x + 1) % {}", top + 1)),
            3 => (" & !flag(i)".to_owned(), " & flag(i) := true".to_owned()),
            4 => (format!(" & {at_top}"), String::new()),
            5 | 6 => (format!(" & {}", census(random)), String::new()),
            _ => Default::default(),
        };
        let guard = format!("{phase} & t{from}(i){guard}");
        lines.push(format!("rule forall i in G: {guard} <-> [i.b{number}] (t{to}(i){effect})"));
        moves.push(format!("i.b{number}"));
    }
    if random.u32(..4) == 0 {
        let effect = pick(random, &["t2(i) & t1(j)", "t2(i) & t2(j)", "t2(i) & flag(j) := true"]);
        let rule = format!("i != j & s1 & t1(i) & t0(j) <-> [i.pass(j)] ({effect})");
        lines.push(format!("rule forall i in G: forall j in G: {rule}"));
    }
    for number in 1..random.usize(4..6) {
        let (from, to) =
            ((number - 1) % 3, ["s1", "s2", "closed", pick(random, &["s0", "s1", "closed"])][number - 1]);
        let guard = if random.bool() { format!(" & {}", census(random)) } else { String::new() };
        let effect = pick(random, &["", "", "", "", "", " & x := 0", " & t0(G)"]);
        lines.push(format!("rule s{from}{guard} <-> [M.a{number}] ({to}{effect})"));
        moves.push(format!("M.a{number}"));
    }
    lines.extend(fairness(random, &[&moves[..], &["M".to_owned(), "i".to_owned()]].concat()));
    lines.extend(claims(random, &[&at_top, "x = 0", "x < 3"], &["flag(i)"], &moves));
    Family(lines.join("\n") + "\n")
}

/// The manager asks all the members over channels, and they answer.
pub fn with_network(seed: u64) -> Family {
    let random = &mut Rng::with_seed(seed);
    let link =
        [pick(random, &["fifo", "fifo", "unordered"]), pick(random, &["", "", ", lossy", ", capacity 1"])]
            .concat();
    let mut lines = vec![format!("{HEAD}\nstates heard(G)\nnetwork {link}\nrule start <-> [M.a0(G)] s0")];
    let moves = ["i.receive(M.a0(G))", "i.b0(M)", "M.a1(G)"].map(str::to_owned);
    let waits =
        pick(random, &["", "", " & heard(G)", " & heard", " & count(heard) > # / 2", " & count(heard) >= 2"]);
    lines.extend([
        format!("rule forall i in G: {} <-> [i.receive(M.a0(G))] t0(i)", pick(random, &["true", "!busy(i)"])),
        "rule forall i in G: t0(i) <-> [i.b0(M)] t1(i)".to_owned(),
        format!(
            "rule forall i in G: {} <-> [M.receive(i.b0(M))] heard(i)",
            pick(random, &["true", "s0", "!closed"])
        ),
        format!("rule s0{waits} <-> [M.a1(G)] s1"),
        format!(
            "rule forall i in G: {} <-> [i.receive(M.a1(G))] t2(i)",
            pick(random, &["true", "t1(i)", "busy(i)"])
        ),
        format!("rule s1{} <-> [M.a2] closed", pick(random, &["", " & heard(G)"])),
    ]);
    lines.extend(random.bool().then(|| "drops M".to_owned()));
    lines.extend(fairness(random, &moves));
    lines.extend(random.bool().then(|| "fair network".to_owned()));
    let own = ["heard(i)", "in-flight(i.b0(M))"];
    lines.extend(claims(random, &["in-flight", "!in-flight", "heard(G)", "stuck"], &own, &moves));
    lines.push("theorem nothing-is-left: all-received".to_owned());
    Family(lines.join("\n") + "\n")
}
