//! The shape `ingress`: a network rule lets the whole internet reach a port that it could not reach before.

use indexmap::IndexMap;

use super::{MAX_NAMED_VALUES, ResourceSides};
use crate::basics::prose;
use crate::plans::risk::matching::{Family, Holds, internet};
use crate::plans::risk::table::RiskRow;
use crate::plans::risk::{Risk, SLOT, Setting};

const ALL_PORTS: Ports = Ports { first: 0, last: 65_535 };
/// Serving the web to everyone is what these TCP ports are for.
const WEB_PORTS: [u32; 2] = [80, 443];
/// Comparing takes quadratic time. No cloud takes this many rules in one resource.
const MAX_OPENINGS: usize = 5_000;

/// Some traffic that one part of the internet may send.
#[derive(Clone, PartialEq, Eq)]
struct Opening {
    family: Family,
    traffic: Traffic,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Traffic {
    All,
    Tcp(Ports),
    Udp(Ports),
    /// A protocol without ports, such as ESP.
    Other(String),
    /// A printed plan leaves out the protocol or the ports, as they do not change.
    Unshown,
    /// The protocol or the ports are known after apply, or sensitive.
    Unknown,
}

/// A range of ports, with both ends included.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Ports {
    first: u32,
    last: u32,
}

pub fn risk(row: &RiskRow, change: &ResourceSides) -> Option<Risk> {
    let (before, after) = (openings(row, change.before, Holds::Maybe), openings(row, change.after, Holds::Yes));
    if before.len().max(after.len()) > MAX_OPENINGS {
        return None;
    }
    // Each new kind of traffic, and whether it is new over IPv4.
    let mut new: IndexMap<&Traffic, bool> = IndexMap::new();
    for opening in after.iter().filter(|opening| is_new(opening, &before)) {
        *new.entry(&opening.traffic).or_default() |= opening.family == Family::V4;
    }
    if new.is_empty() {
        return None;
    }
    if new.keys().all(|traffic| **traffic == Traffic::Unshown) {
        return Some(Risk::new(row.kind, "lets the internet in, on ports that the plan's text does not show"));
    }
    let mut values = Vec::new();
    let mut names: Vec<String> = new.keys().take(MAX_NAMED_VALUES).map(|traffic| name(traffic, &mut values)).collect();
    // The list only counts the rest.
    names.resize(new.len(), String::new());
    let over = if new.values().any(|is_over_v4| *is_over_v4) { "" } else { " over IPv6" };
    Some(row.risk().detailed(format!("opens {} to the internet{over}", prose::list(names, MAX_NAMED_VALUES)), values))
}

/// What the resource lets the internet send, by the rules to which the row applies with at least this certainty.
/// Under `Holds::Maybe`, a source that is not seen may be the internet.
fn openings(row: &RiskRow, resource: &Setting, certainty: Holds) -> Vec<Opening> {
    let mut openings = Vec::new();
    for rule in resource.at(row.arguments.each).into_iter().filter(|rule| row.applies_to(rule) >= certainty) {
        let sources = rule.at_any(&row.paths);
        let default = sources.is_empty().then_some(row.arguments.default);
        let known = sources.iter().filter_map(|source| source.text()).chain(default);
        let families: Vec<Family> = known.filter_map(internet).flatten().copied().collect();
        let may_be_open = certainty == Holds::Maybe && sources.contains(&&Setting::Unknown);
        for family in [Family::V4, Family::V6].into_iter().filter(|family| may_be_open || families.contains(family)) {
            let traffic = rule.at(row.arguments.services).into_iter().flat_map(|service| traffic(row, service));
            openings.extend(traffic.map(|traffic| Opening { family, traffic }));
        }
    }
    openings
}

/// What one rule, or one of its `services`, lets through. ICMP is left out.
fn traffic(row: &RiskRow, service: &Setting) -> Vec<Traffic> {
    let protocol = match service.get(row.arguments.protocol) {
        Setting::Text(protocol) => protocol.to_ascii_lowercase(),
        Setting::Unshown => {
            let is_web = |ports: &Ports| ports.first == ports.last && WEB_PORTS.contains(&ports.first);
            let is_only_web = ports(row, service).is_ok_and(|ports| ports.iter().all(is_web));
            return if is_only_web { Vec::new() } else { vec![Traffic::Unshown] };
        }
        _ => return vec![Traffic::Unknown],
    };
    let (is_tcp, is_udp) = match protocol.as_str() {
        "icmp" | "1" | "icmpv6" | "58" => return Vec::new(),
        // For AWS and Google Cloud this opens every port, whatever the rule says about ports.
        "-1" | "all" => return vec![Traffic::All],
        "tcp" | "6" => (true, false),
        "udp" | "17" => (false, true),
        "*" => (true, true),
        _ => return vec![Traffic::Other(protocol)],
    };
    let ranges = match ports(row, service) {
        Ok(ranges) if is_tcp && is_udp && ranges.contains(&ALL_PORTS) => return vec![Traffic::All],
        Ok(ranges) => ranges,
        Err(unseen) => return vec![unseen],
    };
    let tcp = ranges.iter().filter(|_| is_tcp).copied().map(Traffic::Tcp);
    tcp.chain(ranges.iter().filter(|_| is_udp).copied().map(Traffic::Udp)).collect()
}

/// The ports of a rule, or why they are not known. A rule that names none opens all.
fn ports(row: &RiskRow, service: &Setting) -> Result<Vec<Ports>, Traffic> {
    let unseen = |setting: &Setting| if *setting == Setting::Unshown { Traffic::Unshown } else { Traffic::Unknown };
    if row.arguments.ports.is_empty() {
        return match (service.get(row.arguments.first), service.get(row.arguments.last)) {
            (Setting::Text(first), Setting::Text(last)) => Ok(vec![Ports::parse(first, last).ok_or(Traffic::Unknown)?]),
            (Setting::Text(_), other) | (other, _) => Err(unseen(other)),
        };
    }
    let listed = service.at_any(&row.arguments.ports);
    let parse = |text: &str| text.split_once('-').map_or_else(|| Ports::parse(text, text), |(a, b)| Ports::parse(a, b));
    let ranges: Vec<Ports> = listed.iter().filter_map(|setting| parse(setting.text()?)).collect();
    match listed.first() {
        None => Ok(vec![ALL_PORTS]),
        Some(setting) if ranges.is_empty() => Err(unseen(setting)),
        Some(_) => Ok(ranges),
    }
}

impl Ports {
    fn parse(first: &str, last: &str) -> Option<Self> {
        if ["*", "-1"].contains(&first) {
            return Some(ALL_PORTS);
        }
        let (first, last): (u16, u16) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        Some(if first <= 1 && last == u16::MAX { ALL_PORTS } else { Self { first: first.into(), last: last.into() } })
    }

    /// Whether every port is in one of `ranges`. Nothing listens on port 0.
    fn is_within(self, mut ranges: Vec<Self>) -> bool {
        ranges.sort_unstable();
        let mut next = self.first.max(1);
        for range in ranges {
            if range.first <= next {
                next = next.max(range.last + 1);
            }
        }
        next > self.last
    }
}

fn is_new(opening: &Opening, before: &[Opening]) -> bool {
    let earlier = || before.iter().filter(|other| other.family == opening.family).map(|other| &other.traffic);
    if earlier().any(|other| matches!(other, Traffic::All | Traffic::Unknown) || *other == opening.traffic) {
        return false;
    }
    match opening.traffic {
        Traffic::Tcp(ports) => {
            let open = earlier().filter_map(|other| if let Traffic::Tcp(open) = other { Some(*open) } else { None });
            !ports.is_within(open.chain(WEB_PORTS.map(|port| Ports { first: port, last: port })).collect())
        }
        Traffic::Udp(ports) => {
            let open = earlier().filter_map(|other| if let Traffic::Udp(open) = other { Some(*open) } else { None });
            !ports.is_within(open.collect())
        }
        Traffic::All | Traffic::Other(_) | Traffic::Unshown => true,
        Traffic::Unknown => false,
    }
}

/// The traffic in words. Values from the plan go into `values`, and leave a slot.
fn name(traffic: &Traffic, values: &mut Vec<String>) -> String {
    let protocol = if let Traffic::Udp(_) = traffic { "UDP " } else { "" };
    match traffic {
        Traffic::All => "every port".to_owned(),
        Traffic::Tcp(ALL_PORTS) => "every TCP port".to_owned(),
        Traffic::Udp(ALL_PORTS) => "every UDP port".to_owned(),
        Traffic::Tcp(ports) | Traffic::Udp(ports) if ports.first == ports.last => {
            values.push(ports.first.to_string());
            format!("{protocol}port {SLOT}")
        }
        Traffic::Tcp(ports) | Traffic::Udp(ports) => {
            values.extend([ports.first.to_string(), ports.last.to_string()]);
            format!("{protocol}ports {SLOT} to {SLOT}")
        }
        Traffic::Other(protocol) => {
            values.push(protocol.clone());
            format!("protocol {SLOT}")
        }
        Traffic::Unshown | Traffic::Unknown => "ports that the plan's text does not show".to_owned(),
    }
}
