"""Where a vehicle's signals come from: profiles, DBC files, drafting and inspection."""
