//! Hands a resource's whole values to `risk/`, in that room's terms.

use super::WholeValues;
use crate::basics::redact::Redactor;
use crate::plans::diff::MarkedValue;
use crate::plans::fingerprint::{self, HIDDEN_KEY, JSON_KEY, REMOVED_KEY};
use crate::plans::risk::{Assessment, Assessor, ResourceEvent, Setting};
use crate::plans::{Action, Resource};

/// `None` if the tables of risks have nothing to say about this change.
pub fn assess(resource: &Resource, values: &WholeValues, redactor: &Redactor) -> Option<Assessment> {
    let event = match resource.action {
        Action::Create => ResourceEvent::Create,
        Action::Update | Action::Replace => ResourceEvent::Update,
        // A deposed object has already been replaced.
        Action::Delete if resource.deposed.is_none() => ResourceEvent::Destroy,
        Action::Delete | Action::Read | Action::Forget | Action::NoOp | Action::Unknown => return None,
    };
    let assessor = Assessor::of(&resource.type_name, event)?;
    let mut translator = Translator { redactor, is_printed: values.is_printed, hidden_texts: Vec::new() };
    let [before, after] = [&values.before, &values.after].map(|side| match side {
        MarkedValue::Object(_) => translator.object(side, &|attribute| assessor.reads(attribute), true),
        _ => translator.setting(None, side, true),
    });
    let mut assessment = assessor.assess(&before, &after);
    for risk in &mut assessment.risks {
        if risk.values.iter().any(|value| translator.hidden_texts.iter().any(|text| text.contains(value))) {
            risk.hide_values();
        }
    }
    Some(assessment)
}

struct Translator<'a> {
    redactor: &'a Redactor<'a>,
    is_printed: bool,
    /// The texts that a mask hides as a whole, for a match that takes in their key or their JSON syntax. A risk that
    /// quotes a part of one would no longer match, so it must not quote it.
    hidden_texts: Vec<String>,
}

impl Translator<'_> {
    /// `reads_json` is false inside a string's JSON, so that documents do not nest without end.
    fn setting(&mut self, key: Option<&str>, value: &MarkedValue, reads_json: bool) -> Setting {
        match value {
            MarkedValue::Null => Setting::Absent,
            MarkedValue::Unknown | MarkedValue::Sensitive(_) => Setting::Unknown,
            MarkedValue::Bool(value) => Setting::Text(value.to_string()),
            MarkedValue::Number(digits) => Setting::Text(digits.to_string()),
            MarkedValue::String(text) => self.string(key, text, reads_json),
            MarkedValue::List(items) => Setting::List(self.items(items, reads_json)),
            MarkedValue::Object(_) if self.is_printed && value.get(REMOVED_KEY).is_some() => Setting::Absent,
            MarkedValue::Object(_) => match value.get(JSON_KEY).filter(|_| self.is_printed) {
                Some(json) => {
                    self.hidden_texts.extend(fingerprint::hidden_printed_json(json, self.redactor));
                    self.setting(None, json, false)
                }
                None => self.object(value, &|_| true, reads_json),
            },
        }
    }

    fn string(&mut self, key: Option<&str>, text: &str, reads_json: bool) -> Setting {
        if fingerprint::is_hidden(key, text, self.redactor) {
            self.hidden_texts.push(text.to_owned());
        }
        match MarkedValue::embedded(text).filter(|_| reads_json) {
            Some(json) => self.setting(None, &json, false),
            None if text.is_empty() => Setting::Absent,
            None => Setting::Text(text.to_owned()),
        }
    }

    fn items(&mut self, items: &[MarkedValue], reads_json: bool) -> Vec<Setting> {
        let mut settings = Vec::new();
        for item in items {
            let is_gap = self.is_printed && item.entries().len() == 1 && item.get(HIDDEN_KEY).is_some();
            settings.push(if is_gap { Setting::Unshown } else { self.setting(None, item, reads_json) });
        }
        settings.retain(|setting| *setting != Setting::Absent);
        settings
    }

    fn object(&mut self, object: &MarkedValue, is_wanted: &dyn Fn(&str) -> bool, reads_json: bool) -> Setting {
        let wanted = object.entries().iter().filter(|(key, _)| *key != HIDDEN_KEY && is_wanted(key));
        let entries =
            wanted.map(|(key, entry)| (key.to_string(), self.setting(Some(key), entry, reads_json))).collect();
        Setting::Object { entries, is_abridged: self.is_printed && object.get(HIDDEN_KEY).is_some() }
    }
}
