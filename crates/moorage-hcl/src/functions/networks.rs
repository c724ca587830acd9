//! Functions on IP ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::Param::{Bool, Number, Text, Texts};
use super::strings::text;
use super::{Call, Function, Outcome};
use crate::Value;

pub static FUNCTIONS: &[Function] = &[
    Function::new("cidrcontains", &[Text, Text], Bool, contains),
    Function::new("cidrhost", &[Text, Number], Text, host),
    Function::new("cidrnetmask", &[Text], Text, |call| match network(call.text(0))? {
        IpNet::V4(network) => text(network.netmask().to_string()),
        IpNet::V6(_) => Err("only IPv4 ranges have a netmask".into()),
    }),
    Function::new("cidrsubnet", &[Text, Number, Number], Text, subnet),
    Function::new("cidrsubnets", &[Text], Texts, subnets).variadic(Number),
];

fn network(text: &str) -> Outcome<IpNet> {
    // Terraform reads an octet with leading zeros as decimal.
    let octets = text.split('.').map(|octet| {
        octet.parse::<u8>().map_or_else(|_| octet.into(), |number| number.to_string())
    });
    let text = Vec::from_iter(octets).join(".");
    Ok(text.parse::<IpNet>().map_err(|_| "expected a range like 10.0.0.0/16")?.trunc())
}

/// How many addresses share a prefix of this length.
fn size(network: IpNet, prefix: u8) -> BigInt {
    BigInt::from(1) << (network.max_prefix_len() - prefix)
}

/// `None` if the offset is outside the network.
fn address_at(network: IpNet, offset: &BigInt) -> Option<IpAddr> {
    let offset = offset.to_u128().filter(|_| *offset < size(network, network.prefix_len()))?;
    Some(match network.network() {
        IpAddr::V4(first) => {
            Ipv4Addr::from_bits(first.to_bits() + u32::try_from(offset).ok()?).into()
        }
        IpAddr::V6(first) => Ipv6Addr::from_bits(first.to_bits() + offset).into(),
    })
}

fn longer_prefix(network: IpNet, extra_bits: usize) -> Outcome<u8> {
    let prefix =
        u8::try_from(extra_bits).ok().and_then(|extra| network.prefix_len().checked_add(extra));
    let prefix = prefix.filter(|&prefix| prefix <= network.max_prefix_len());
    Ok(prefix.ok_or_else(|| {
        format!("a /{} has no room for {extra_bits} more bits", network.prefix_len())
    })?)
}

fn contains(call: &Call) -> Outcome {
    let outer = network(call.text(0))?;
    let inner = call
        .text(1)
        .parse::<IpAddr>()
        .map_or_else(|_| network(call.text(1)), |address| Ok(address.into()))?;
    if outer.max_prefix_len() != inner.max_prefix_len() {
        return Err("one argument is IPv4 and the other IPv6".into());
    }
    Ok(Value::bool(outer.contains(&inner)))
}

fn host(call: &Call) -> Outcome {
    let network = network(call.text(0))?;
    let number = call.number(1).as_integer().ok_or("the host number must be whole")?;
    let offset = if number.is_negative() {
        size(network, network.prefix_len()) + &number
    } else {
        number.clone()
    };
    text(
        address_at(network, &offset)
            .ok_or_else(|| format!("{network} has no host {number}"))?
            .to_string(),
    )
}

fn subnet(call: &Call) -> Outcome {
    let network = network(call.text(0))?;
    let prefix = longer_prefix(network, call.natural(1)?)?;
    let number = call.number(2).as_integer().ok_or("the subnet number must be whole")?;
    let first = address_at(network, &(&number * size(network, prefix)));
    text(format!(
        "{}/{prefix}",
        first.ok_or_else(|| format!("{network} has no /{prefix} numbered {number}"))?
    ))
}

fn subnets(call: &Call) -> Outcome {
    let network = network(call.text(0))?;
    let mut used = BigInt::ZERO;
    let ranges = (1..call.arguments.len()).map(|position| {
        let prefix = longer_prefix(network, call.natural(position)?)?;
        if prefix == network.prefix_len() {
            return Err("each subnet must add at least one bit".into());
        }
        let size = size(network, prefix);
        let start = (&used + &size - 1) / &size * &size;
        let first = address_at(network, &start)
            .ok_or_else(|| format!("{network} has no room left for a /{prefix}"))?;
        used = start + size;
        Ok(format!("{first}/{prefix}"))
    });
    Ok(Value::strings(ranges.collect::<Outcome<Vec<_>>>()?))
}
