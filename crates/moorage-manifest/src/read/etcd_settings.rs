//! How an etcd cluster runs, and is backed up.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    EtcdSettings, Private,
    field::Field,
    report::quoted,
    syntax::{self, Parsed},
};

const DAY: Duration = Duration::from_hours(24);

/// etcd refuses to start if a variable stands for a flag that it is given too.
const DECIDED_BY_MOORAGE: [&str; 11] = [
    "ETCD_ADVERTISE_",
    "ETCD_CERT_FILE",
    "ETCD_CLIENT_CERT_",
    "ETCD_DATA_DIR",
    "ETCD_INITIAL_ADVERTISE_",
    "ETCD_INITIAL_CLUSTER",
    "ETCD_KEY_FILE",
    "ETCD_LISTEN_CLIENT_URLS",
    "ETCD_LISTEN_PEER_URLS",
    "ETCD_NAME",
    "ETCD_PEER_",
];

pub(super) fn read(block: &Field<'_>) -> EtcdSettings {
    let interval = block.get("manager.backupInterval").parse(|text| {
        let interval = Some(syntax::duration(text)?).filter(|it| it.as_secs() >= 1);
        interval.ok_or("write at least a second".into())
    });
    let days = block.get("manager.backupRetentionDays").number(0..=36500);
    let mut settings = EtcdSettings {
        version: block.get("version").parse(version),
        backup_interval: interval.map_or(Duration::from_mins(15), |it| it.value),
        hourly_retention: DAY * 7,
        daily_retention: DAY * days.map_or(90, |it| it.value),
        flags: flags(block),
        environment: BTreeMap::new(),
    };
    block.get("manager.env").items().iter().for_each(|it| take_variable(it, &mut settings));
    settings
}

fn version(text: &str) -> Parsed<String> {
    let release = syntax::release(text)?;
    let minor = release.strip_prefix("3.").and_then(|rest| rest.split('.').next()?.parse().ok());
    syntax::accept(&release, minor.is_some_and(|minor: u32| minor >= 4), "write 3.4 or later")
}

fn flags(block: &Field<'_>) -> BTreeMap<&'static str, String> {
    let milliseconds =
        |name| block.get(name).parse(syntax::duration).map(|it| it.as_millis().to_string());
    let urls = |name| {
        let urls = block.get("manager").key(name).parse_each(syntax::http_url);
        let urls: Vec<_> = urls.into_iter().map(|url| url.value).collect();
        (!urls.is_empty()).then(|| urls.join(","))
    };
    let flags = [
        ("heartbeat-interval", milliseconds("heartbeatInterval")),
        ("election-timeout", milliseconds("leaderElectionTimeout")),
        ("listen-metrics-urls", urls("listenMetricsURLs")),
        ("listen-client-http-urls", urls("listenClientHTTPURLs")),
    ];
    flags.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn take_variable(variable: &Field<'_>, settings: &mut EtcdSettings) {
    let (field, value) = (variable.get("name"), variable.get("value"));
    let Some(name) = field.required("name the variable").parse(syntax::variable_name) else {
        return;
    };
    let set = |kept: &mut Duration| *kept = value.parse(retention).map_or(*kept, |it| it.value);
    let as_flag = name.trim_start_matches("ETCD_").to_lowercase().replace('_', "-");
    let is_decided = DECIDED_BY_MOORAGE.iter().any(|start| name.starts_with(start))
        || *name == "ETCD_TRUSTED_CA_FILE"
        || settings.flags.contains_key(as_flag.as_str());
    let idle = |reason| field.warn(format!("is {}, which has no effect: {reason}", quoted(&name)));
    match name.as_str() {
        "ETCD_MANAGER_HOURLY_BACKUPS_RETENTION" => set(&mut settings.hourly_retention),
        "ETCD_MANAGER_DAILY_BACKUPS_RETENTION" => set(&mut settings.daily_retention),
        _ if name.starts_with("ETCD_MANAGER_") => idle("there is no etcd-manager"),
        _ if is_decided => idle("etcd is given that as a flag"),
        _ => {
            let value = Private(value.raw().unwrap_or_default().to_owned());
            settings.environment.insert(name.to_string(), value);
        }
    }
}

/// As etcd-manager takes it: a duration, or a number of days, weeks or years.
fn retention(text: &str) -> Parsed<Duration> {
    let days = [('d', 1), ('w', 7), ('y', 365)].into_iter().find_map(|(unit, days)| {
        Some(u32::from(text.strip_suffix(unit)?.parse::<u16>().ok()?) * days)
    });
    let parsed = days.map_or_else(|| syntax::duration(text), |days| Ok(DAY * days));
    parsed.map_err(|_| "write a time such as `36h`, `7d` or `1y`".into())
}
