"""Signs and zero tests over a domain. Every answer is proved, and "cannot tell" is an ordinary one."""
