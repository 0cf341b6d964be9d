//! Writes random claims about time, and small protocols with many loops for them to be about.

use fastrand::Rng;

use super::phrases::pick;

/// Returns a formula with at most so many temporal operators.
pub fn temporal(random: &mut Rng, size: u32, atom: &mut dyn FnMut(&mut Rng) -> String) -> String {
    if size == 0 {
        return atom(random);
    }
    let left = random.u32(..size);
    let mut operands = |random: &mut Rng, sizes: [u32; 2]| sizes.map(|size| temporal(random, size, atom));
    match random.u32(..16) {
        kind @ 0..3 => {
            let [a, b] = operands(random, [left, size - 1 - left]);
            format!("{}({a}, {b})", if kind == 0 { "unless" } else { "until" })
        }
        3..7 => {
            let [a, b] = operands(random, [left, size - left]);
            format!("({a} {} {b})", pick(random, &["&", "|", "->", "->"]))
        }
        7 => format!("!{}", temporal(random, size, atom)),
        8 => format!(
            "{}({})",
            pick(random, &["every-run", "some-run", "[step]", "<step>"]),
            temporal(random, size, atom)
        ),
        _ => {
            let operator =
                pick(random, &["next", "always", "always", "eventually", "eventually", "eventually"]);
            format!("{operator}({})", temporal(random, size - 1, atom))
        }
    }
}

/// Returns some lines about fairness. `$` in a choice stands for a member.
pub fn fairness(random: &mut Rng, choices: &[String]) -> Vec<String> {
    let count = if choices.is_empty() { 0 } else { random.usize(..6) };
    let line = |_| {
        let keyword = pick(random, &["fair", "fair", "fair", "strongly-fair", "strongly-fair", "optional"]);
        let choice =
            Vec::from_iter((0..pick(random, &[1, 1, 1, 2])).map(|_| pick(random, choices))).join(" + ");
        match pick(random, &["forall", "forall", "any", ""]) {
            binder if binder.is_empty() || !choice.contains('$') => {
                format!("{keyword} {}", choice.replace('$', "c1"))
            }
            binder => format!("{keyword} {binder} i in G: {}", choice.replace('$', "i")),
        }
    };
    (0..count).map(line).collect()
}

/// A manager goes through its phases while two members go through theirs.
pub fn protocol(seed: u64) -> String {
    let random = &mut Rng::with_seed(seed);
    let mut text = "agents M, G = {c1, c2}
actions a0, a1, a2, a3, a4, a5, b0, b1, b2, b3, b4
states talk, s0, s1, s2, closed, busy(G), t0(G), t1(G), t2(G)
rule talk <-> one-of(s0, s1, s2, closed)
rule forall i in G: busy(i) <-> one-of(t0(i), t1(i), t2(i))
rule start <-> [M.a0] (s0 & t0(G))\n"
        .to_owned();
    let mut choices = vec!["M".to_owned(), "$".to_owned()];
    for number in 1..random.usize(3..7) {
        let (from, to) = ((number - 1) % 3, pick(random, &["s0", "s1", "s1", "s2", "s2", "closed"]));
        let guard = pick(random, &["", "", "", " & !t0", " & t1", " & !t2", " & t2(c1)"]);
        choices.push(format!("{}a{number}", pick(random, &["M.", "M.", ""])));
        text += &format!("rule s{from}{guard} <-> [{}] {to}\n", choices[choices.len() - 1]);
    }
    for number in 0..random.usize(2..6) {
        let guard = pick(random, &["!closed", "!closed", "s0", "s1", "!t2 & !closed"]);
        let (from, to) = (number % 3, pick(random, &[number + 1, number + 1, number, 0]) % 3);
        choices.push(format!("$.b{number}"));
        text += &format!("rule forall i in G: {guard} & t{from}(i) <-> [i.b{number}] t{to}(i)\n");
    }
    text.extend(fairness(random, &choices).into_iter().map(|line| line + "\n"));
    let facts = ["s0", "s1", "s2", "closed", "t0(c1)", "t1(c1)", "t2(c2)", "t2", "stuck"];
    let mut atom = |random: &mut Rng| {
        let fact = match random.u32(..5) {
            0 => format!("does({})", pick(random, &choices).replace('$', pick(random, &["c1", "c2"]))),
            _ => pick(random, &facts).to_owned(),
        };
        format!("{}{fact}", pick(random, &["", "", "!"]))
    };
    text += "theorem ends: terminates\n";
    for number in 0..8 {
        let premise = pick(random, &["start", "start", "s0", "s1", "t1(c1)", "talk"]);
        text += &format!(
            "theorem claim-{number}: {premise} -> {}\n",
            temporal(random, 1 + number % 4, &mut atom)
        );
    }
    text
}
