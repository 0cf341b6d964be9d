//! Checks a claim that stands alone, for the commands and the REPL alike.

use anml_elaborate::{Claim, Theory};
use anml_prover::Limits;
use anml_workbench::status::{Assessment, Assessor};

use crate::errors::refuse_range;

pub fn check_alone<'a>(theory: &'a Theory, claim: &'a Claim, limits: Limits) -> Assessment<'a> {
    let assessment = Assessor::new(theory, limits).check(claim);
    refuse_range(&assessment.report);
    assessment
}
