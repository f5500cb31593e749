//! Judges the policy documents that are read during the apply.
//!
//! Any pending change to a resource that a document names puts off its reading, and the policy that uses it is then
//! only "known after apply". But the document's arguments are in the plan. So the policy is written out from them, and
//! judged at the resource that uses it. A document whose user cannot be told is judged by itself.

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use super::policy_document::{self, AWS_TYPE, GOOGLE_TYPE, UNKNOWN};
use super::{WholeValues, risks};
use crate::basics::redact::Redactor;
use crate::plans::diff::{Differ, MarkedValue};
use crate::plans::risk::{self, Assessment};
use crate::plans::{Action, Address, Resource};

/// Gives the data sources that an attribute of a resource refers to, as addresses without instance keys.
pub type References<'r> = &'r dyn Fn(&Address, &str) -> Vec<String>;

/// A resource as it was read, with its whole values if [`is_involved`] says so.
pub struct ReadResource<'a> {
    pub resource: Resource,
    pub assessment: Option<Assessment>,
    pub values: Option<Box<WholeValues<'a>>>,
}

/// Whether the resource is a document that is read during the apply, or may use one.
pub fn is_involved(resource: &Resource, values: &WholeValues) -> bool {
    is_document(resource) || !unknown_policies(resource, values).is_empty()
}

/// Adds the risks of the documents among `all`.
pub fn judge(all: &mut [ReadResource], references: References, redactor: &Redactor) {
    let mut documents: HashMap<String, Vec<usize>> = HashMap::default();
    for (index, read) in all.iter().enumerate().filter(|(_, read)| is_document(&read.resource)) {
        documents.entry(read.resource.address.block()).or_default().push(index);
    }
    if documents.is_empty() {
        return;
    }
    let by_address: HashMap<String, usize> =
        documents.values().flatten().map(|index| (all[*index].resource.address.to_string(), *index)).collect();
    let (mut used, mut old_policies, mut has_user) = (HashSet::default(), Vec::new(), false);
    for index in 0..all.len() {
        let ReadResource { resource, values: Some(values), .. } = &all[index] else { continue };
        let mut policies = Vec::new();
        for attribute in unknown_policies(resource, values) {
            has_user = true;
            old_policies.extend(values.before.get(&attribute).and_then(policy_document::parse));
            let document = document_of(resource, &attribute, values, references, &documents, &by_address);
            used.extend(document);
            policies.extend(document.and_then(|document| written_out(&all[document])).map(|it| (attribute, it)));
        }
        judge_at_user(&mut all[index], policies, redactor);
    }
    let old_statements = risky_statements(&old_policies);
    for index in documents.into_values().flatten().filter(|index| has_user && !used.contains(index)) {
        judge_alone(&mut all[index], &old_statements, redactor);
    }
}

fn is_document(resource: &Resource) -> bool {
    resource.action == Action::Read && [AWS_TYPE, GOOGLE_TYPE].contains(&resource.type_name.as_str())
}

/// The top-level attributes that are unknown, and that hold a policy by the tables of risks or by their old value.
fn unknown_policies(resource: &Resource, values: &WholeValues) -> Vec<String> {
    let held_policy = |name: &str| {
        let old = values.before.get(name).filter(|_| name.contains("polic"));
        old.and_then(policy_document::parse).is_some_and(|policy| policy.get("Statement").is_some())
    };
    let unknown = values.after.entries().iter().filter(|(_, value)| *value == MarkedValue::Unknown);
    let policies = unknown.filter(|(name, _)| held_policy(name) || risk::holds_policy(&resource.type_name, name));
    policies.map(|(name, _)| name.to_string()).collect()
}

/// The position of the one document that an attribute takes its policy from.
///
/// A printed plan has no references, and JSON has none through a local value. An existing policy is then taken to use
/// the document of its own name.
fn document_of(
    user: &Resource,
    attribute: &str,
    values: &WholeValues,
    references: References,
    documents: &HashMap<String, Vec<usize>>,
    by_address: &HashMap<String, usize>,
) -> Option<usize> {
    let own = user.address.steps().last()?;
    let module = &user.address.as_str()[..user.address.module_length()];
    let beside = |type_name: &str, name: &str| by_address.get(&format!("{module}data.{type_name}.{name}{}", own.key));
    let referred = references(&user.address, attribute);
    let deferred: Vec<&String> = referred.iter().filter(|block| documents.contains_key(*block)).collect();
    match deferred[..] {
        [block] if documents[block].len() == 1 => Some(documents[block][0]),
        [block] => {
            let mut names = block.rsplit('.');
            let name = names.next()?;
            beside(names.next()?, name).copied()
        }
        [] if referred.is_empty() && values.before.get(attribute).and_then(policy_document::parse).is_some() => {
            let is_role = attribute == "assume_role_policy";
            let type_name = if user.type_name.starts_with("google_") { GOOGLE_TYPE } else { AWS_TYPE };
            // A role mostly shares its name with the document of its permissions, and not with that of its trust.
            beside(type_name, own.name).copied().filter(|_| !is_role)
        }
        _ => None,
    }
}

fn written_out(document: &ReadResource) -> Option<Value> {
    Some(policy_document::of(&document.resource.type_name, &document.values.as_ref()?.after))
}

/// Assesses the user as if it knew its policies. Where that finds more, its diff shows them too.
fn judge_at_user(user: &mut ReadResource, policies: Vec<(String, Value)>, redactor: &Redactor) {
    let Some(values) = user.values.as_mut().filter(|_| !policies.is_empty()) else { return };
    for (attribute, policy) in &policies {
        if let Some(value) = values.after.get_mut(attribute) {
            *value = MarkedValue::String(policy.to_string().into());
        }
    }
    let count = |assessment: &Option<Assessment>| assessment.as_ref().map_or(0, |it| it.risks.len());
    let known_risks = count(&user.assessment);
    user.assessment = risks::assess(&user.resource, values, redactor);
    if count(&user.assessment) > known_risks && !values.is_printed {
        let mut changes = Differ::new(redactor).attributes(&values.before, &values.after, &[]);
        changes.retain(|(name, _)| policies.iter().any(|(attribute, _)| attribute == name.as_str()));
        for (name, shown) in user.resource.attributes.iter_mut().filter(|(_, shown)| !shown.forces()) {
            if let Some((_, change)) = changes.iter().find(|(changed, _)| changed == name) {
                shown.clone_from(change);
            }
        }
    }
}

/// The distinct statements or bindings that could have been a risk before.
fn risky_statements(policies: &[Value]) -> Value {
    let is_risky = |text: &String| ["*", "NotAction", "NotPrincipal", "WebIdentity"].iter().any(|it| text.contains(it));
    let mut seen = HashSet::default();
    let mut statements: Vec<Value> = policies.iter().flat_map(policy_document::statements_of).collect();
    statements.retain(|statement| Some(statement.to_string()).filter(is_risky).is_some_and(|text| seen.insert(text)));
    let bindings: Vec<&Value> = policies.iter().filter_map(|policy| policy["bindings"].as_array()).flatten().collect();
    json!({"Statement": statements, "bindings": bindings})
}

/// Compares a document with all the policies that it may stand for, so that only what none of them had is new.
fn judge_alone(document: &mut ReadResource, old: &Value, redactor: &Redactor) {
    let Some(mut policy) = written_out(document) else { return };
    let statements = policy_document::statements_of(&policy);
    // A key's policy is the one kind with principals that needs a wildcard, so this choice raises the least.
    let (type_name, attribute) = match document.resource.type_name.as_str() {
        GOOGLE_TYPE => ("google_project_iam_policy", "policy_data"),
        _ if statements.iter().any(|statement| statement.get("Principal").is_some()) => ("aws_kms_key", "policy"),
        _ => ("aws_iam_policy", "policy"),
    };
    // A Deny that this document lacks may belong to another.
    policy["Statement"] = statements.into_iter().chain([UNKNOWN.into()]).collect();
    let side =
        |policy: &Value| MarkedValue::object(vec![(attribute.into(), MarkedValue::String(policy.to_string().into()))]);
    let values = WholeValues { before: side(old), after: side(&policy), is_printed: false };
    let stand_in = Resource::new(Address::new(format!("{type_name}.document")), Action::Update);
    document.assessment = risks::assess(&stand_in, &values, redactor);
}
