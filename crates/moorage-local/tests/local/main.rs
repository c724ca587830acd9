mod external;
mod kinds;
mod script;
